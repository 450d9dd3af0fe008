-- Instagram's scheme: the time, a shard, and a sequence modulo 1024.  Plain
-- assignments are several times faster than its own SELECT INTO.
CREATE SEQUENCE instagram_counter;
CREATE FUNCTION instagram_id() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	counter bigint := nextval('instagram_counter') % 1024;
	ms bigint := floor(date_part('epoch', clock_timestamp()) * 1000);
BEGIN
	RETURN ((ms - 1314220021721) << 23) | (7 << 10) | counter;
END $$;
