/*
 * decode.c
 *		SQL functions that take ids apart and put them together.
 *
 * They depend on their arguments alone, and work without preloading.
 */
#include "postgres.h"

#include "common/clock.h"
#include "common/restoring.h"
#include "common/result_row.h"
#include "catalog/layout_type.h"

PG_FUNCTION_INFO_V1(snowflake_timestamp);
PG_FUNCTION_INFO_V1(snowflake_timestamp_or_null);
PG_FUNCTION_INFO_V1(snowflake_shard);
PG_FUNCTION_INFO_V1(snowflake_sequence);
PG_FUNCTION_INFO_V1(snowflake_decode);
PG_FUNCTION_INFO_V1(snowflake_compose);
PG_FUNCTION_INFO_V1(snowflake_min_id);
PG_FUNCTION_INFO_V1(snowflake_max_id);

static inline TimestampTz id_timestamp(const Layout *layout, int64 id);
static void refuse_timeless(const Layout *layout, int64 id);

Datum
snowflake_timestamp(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 id = PG_GETARG_INT64(0);

	if (unlikely(!layout_holds_time(layout, id)))
	{
		refuse_timeless(layout, id);

		/*
		 * This is a restore or an ANALYZE.  Earlier releases selected no
		 * negative id by its time, and a NULL keeps it so.
		 */
		if (id < 0)
			PG_RETURN_NULL();
	}
	PG_RETURN_TIMESTAMPTZ(id_timestamp(layout, id));
}

Datum
snowflake_timestamp_or_null(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 id = PG_GETARG_INT64(0);

	if (!layout_holds_time(layout, id))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(id_timestamp(layout, id));
}

Datum
snowflake_shard(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);

	PG_RETURN_INT32(layout_shard(layout,
								 layout_check_id(layout, PG_GETARG_INT64(0))));
}

Datum
snowflake_sequence(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);

	PG_RETURN_INT32(layout_sequence(layout,
									layout_check_id(layout,
													PG_GETARG_INT64(0))));
}

Datum
snowflake_decode(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 id = PG_GETARG_INT64(0);
	int worker_bits = layout_worker_bits(layout);
	bool no_split = layout->datacenter_bits == 0;
	int32 shard = layout_shard(layout, id);
	Datum values[] = {0, Int32GetDatum(shard),
					  Int32GetDatum(shard >> worker_bits),
					  Int32GetDatum(shard & (int32) field_max(worker_bits)),
					  Int32GetDatum(layout_sequence(layout, id))};
	bool nulls[] = {false, false, no_split, no_split, false};

	if (!layout_holds_time(layout, id))
		refuse_timeless(layout, id);
	values[0] = TimestampTzGetDatum(id_timestamp(layout, id));
	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_compose(PG_FUNCTION_ARGS)
{
	TimestampTz created_at = PG_GETARG_TIMESTAMPTZ(0);
	int32 shard = PG_GETARG_INT32(1);
	int32 sequence = PG_GETARG_INT32(2);
	const Layout *layout = PG_GETARG_LAYOUT(3);
	int64 time = time_from_timestamp(created_at);

	if (time < layout->epoch || time >= layout_end(layout))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("time %s is out of range for layout \"%s\"",
					   timestamptz_to_str(created_at), layout_to_text(layout)),
				errdetail("The layout runs from %s until %s.",
						  time_to_text(layout->epoch),
						  time_to_text(layout_end(layout))),
				errhint("Use a layout that covers this time, such as one with another epoch."));
	layout_check_field(layout, "shard", shard, layout->shard_bits);
	layout_check_field(layout, "sequence", sequence, layout->sequence_bits);

	PG_RETURN_INT64(layout_min_id(layout, time) |
					layout_pack(layout, 0, shard, sequence));
}

Datum
snowflake_min_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(layout_min_id(PG_GETARG_LAYOUT(1),
								  time_from_timestamp(PG_GETARG_TIMESTAMPTZ(0))));
}

Datum
snowflake_max_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(layout_max_id(PG_GETARG_LAYOUT(1),
								  time_from_timestamp(PG_GETARG_TIMESTAMPTZ(0))));
}

/* A very wide layout outlasts timestamptz: its last ids read as infinity. */
static inline TimestampTz
id_timestamp(const Layout *layout, int64 id)
{
	return time_to_timestamp(layout_time(layout, layout_check_id(layout, id)));
}

/*
 * Earlier releases read a counter's id as the epoch, and a dump of an index or
 * a view over such ids must restore whole.  Nor may such an index keep its
 * table from being analyzed.  So this returns in those two cases.
 */
static void
refuse_timeless(const Layout *layout, int64 id)
{
	long long first = layout_counters_end(layout);
	CommandTag tag = ActivePortal ? ActivePortal->commandTag : CMDTAG_UNKNOWN;

	if (!is_restoring() && tag != CMDTAG_ANALYZE && tag != CMDTAG_VACUUM &&
		MyBackendType != B_AUTOVAC_WORKER)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("id %lld holds no time", (long long) id),
				errdetail("In layout \"%s\", an id below %lld came from a counter or was written by hand.",
						  layout_to_text(layout), first),
				errhint("To show such rows, use snowflake_timestamp_or_null(). To leave them out, add a lower bound, as in id >= %lld. The condition id < snowflake_min_id(...) takes every one of them, however recent.",
						first));
}
