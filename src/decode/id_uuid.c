/*
 * id_uuid.c
 *		Ids as version 7 UUIDs.
 *
 * From the top: 48 bits of Unix ms, the version, 11 zeros, the id's highest
 * bit, the variant, and the id's other 62 bits.  The time is thus there twice,
 * which is how we tell our UUIDs from others.  Stored UUIDs depend on this.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/fmgrprotos.h"
#include "utils/uuid.h"

#include "common/clock.h"
#include "catalog/layout_type.h"

#define UUID_TIME_BITS 48
#define UUID_VERSION_7 0x7000
#define UUID_VARIANT (UINT64CONST(1) << 63)
#define LOW_ID_BITS 62

PG_FUNCTION_INFO_V1(snowflake_to_uuid);
PG_FUNCTION_INFO_V1(snowflake_from_uuid);

static bool make_uuid(const Layout *layout, int64 id, pg_uuid_t *uuid);

Datum
snowflake_to_uuid(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 id = layout_check_id(layout, PG_GETARG_INT64(0));
	pg_uuid_t *uuid = palloc(sizeof(pg_uuid_t));

	if (!make_uuid(layout, id, uuid))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("time of id %lld is out of range for a UUID",
					   (long long) id),
				errdetail("In layout \"%s\" its time is %s, and UUIDs end in the year 10889.",
						  layout_to_text(layout),
						  time_to_text(layout_time(layout, id))),
				errhint("Pass the layout that the id was made with."));
	PG_RETURN_UUID_P(uuid);
}

Datum
snowflake_from_uuid(PG_FUNCTION_ARGS)
{
	const pg_uuid_t *uuid = PG_GETARG_UUID_P(0);
	const Layout *layout = PG_GETARG_LAYOUT(1);
	uint64 halves[2];
	pg_uuid_t expected;
	int64 id;

	memcpy(halves, uuid->data, UUID_LEN);
	id = (int64) ((pg_ntoh64(halves[0]) & 1) << LOW_ID_BITS |
				  (pg_ntoh64(halves[1]) & field_max(LOW_ID_BITS)));

	if (id > layout_last_id(layout) || !make_uuid(layout, id, &expected) ||
		memcmp(uuid->data, expected.data, UUID_LEN) != 0)
	{
		Datum shown = DirectFunctionCall1(uuid_out, PG_GETARG_DATUM(0));

		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("UUID %s did not come from an id of layout \"%s\"",
					   DatumGetCString(shown), layout_to_text(layout)),
				errhint("Pass a result of snowflake_to_uuid(), with the layout that it was given."));
	}
	PG_RETURN_INT64(id);
}

/* False if the id's time is too late for a UUID. */
static bool
make_uuid(const Layout *layout, int64 id, pg_uuid_t *uuid)
{
	uint64 time = layout_time(layout, id);
	uint64 high = time << 16 | UUID_VERSION_7 | id >> LOW_ID_BITS;
	uint64 low = UUID_VARIANT | (id & field_max(LOW_ID_BITS));
	uint64 halves[] = {pg_hton64(high), pg_hton64(low)};

	memcpy(uuid->data, halves, UUID_LEN);
	return time >> UUID_TIME_BITS == 0;
}
