SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE EXTENSION IF NOT EXISTS snowflake WITH SCHEMA public;


COMMENT ON EXTENSION snowflake IS '64-bit, time-ordered ids that are unique across clusters';


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.converted (
    id bigint DEFAULT public.snowflake_next_id('twitter'::public.snowflake_layout) NOT NULL
);


CREATE TABLE public.parted (
    id bigint DEFAULT public.snowflake_nextval()
)
PARTITION BY RANGE (id);


CREATE TABLE public.parted_2030 (
    id bigint DEFAULT public.snowflake_nextval()
);


CREATE TABLE public.t (
    id bigint DEFAULT public.snowflake_nextval() NOT NULL,
    small public.snowflake_id DEFAULT public.snowflake_nextval('js53'::public.snowflake_layout),
    custom bigint DEFAULT public.snowflake_nextval('epoch=2020-01-01, tick=10ms, time=39, shard=16, sequence=8, datacenter=0, order=sequence_first'::public.snowflake_layout, 5),
    created_at timestamp with time zone GENERATED ALWAYS AS (public.snowflake_timestamp(id)) STORED,
    layout public.snowflake_layout DEFAULT 'epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first'::public.snowflake_layout
);


CREATE VIEW public.readings AS
 SELECT concat_ws(' '::text, t.*, public.snowflake_decode(t.id), public.snowflake_timestamp((t.small)::bigint, 'js53'::public.snowflake_layout), public.snowflake_to_text(t.id), public.snowflake_to_uuid(t.id), public.snowflake_layout_info(t.layout)) AS reading
   FROM public.t
  WHERE ((public.snowflake_shard(t.id) = 7) AND ((public.snowflake_timestamp(t.id) >= '2030-01-01 00:00:00+00'::timestamp with time zone) AND (public.snowflake_timestamp(t.id) <= '2030-01-01 00:00:00.5+00'::timestamp with time zone)))
UNION ALL
 SELECT concat_ws(' '::text, converted.id, public.snowflake_timestamp(converted.id, 'twitter'::public.snowflake_layout)) AS reading
   FROM public.converted
UNION ALL
 SELECT concat_ws(' '::text, (parted.tableoid)::regclass, parted.id) AS reading
   FROM public.parted;


ALTER TABLE ONLY public.parted ATTACH PARTITION public.parted_2030 FOR VALUES FROM ('661720242585600000') TO ('793991813529600000');


COPY public.converted (id) FROM stdin;
1
2535964385080275045
\.


COPY public.parted_2030 (id) FROM stdin;
661720242585628774
\.


COPY public.t (id, small, custom, layout) FROM stdin;
661720242585628767	646211174400927	529521149214720005	epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first
661720242585628768	646211174400928	529521149214785541	epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first
661720242585628769	646211174400929	529521149214851077	epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first
661720242585628770	646211174400930	529521149214916613	epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first
661720242585628771	646211174400931	529521149214982149	epoch=2020-01-01, tick=1ms, time=41, shard=10, sequence=12, datacenter=0, order=shard_first
\.


SELECT pg_catalog.setval('public.snowflake_mark', 1893456001000000000, true);


ALTER TABLE ONLY public.converted
    ADD CONSTRAINT converted_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_small_key UNIQUE (small);


CREATE INDEX t_snowflake_shard_idx ON public.t USING btree (public.snowflake_shard(id));



