-- Store a mark that is still in milliseconds as nanoseconds.  Id 0 of this layout
-- lies in 1970, so the call writes the mark without moving it.
SELECT @extschema@.snowflake_advance(0::pg_catalog.int8, 'mastodon'::@extschema@.snowflake_layout)
FROM @extschema@.snowflake_mark WHERE last_value > 0;
