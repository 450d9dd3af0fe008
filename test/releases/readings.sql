-- What a release's readings.txt holds.  Before 3.0 this view left out the standard layout, and read a counter's id as the epoch.
CREATE OR REPLACE VIEW readings (reading) AS
	SELECT concat_ws(' ', t, snowflake_decode(id, 'standard'), snowflake_timestamp(small, 'js53'), snowflake_to_text(id),
		snowflake_to_uuid(id, 'standard'), snowflake_layout_info(layout))
	FROM t WHERE snowflake_shard(id, 'standard') = 7 AND snowflake_timestamp(id, 'standard') BETWEEN '2030-01-01' AND '2030-01-01 00:00:00.5'
	UNION ALL SELECT concat_ws(' ', id, coalesce(snowflake_timestamp_or_null(id, 'twitter'), (snowflake_layout_info('twitter')).epoch)) FROM converted
	UNION ALL SELECT concat_ws(' ', tableoid::regclass, id) FROM parted;
