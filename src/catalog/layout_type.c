/*
 * layout_type.c
 *		The SQL type snowflake_layout.
 *
 * Its binary form is its text, so that one parser guards every way in.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "pure/layout_text.h"
#include "common/clock.h"
#include "common/restoring.h"
#include "common/result_row.h"
#include "catalog/layout_type.h"

PG_FUNCTION_INFO_V1(snowflake_layout_in);
PG_FUNCTION_INFO_V1(snowflake_layout_out);
PG_FUNCTION_INFO_V1(snowflake_layout_recv);
PG_FUNCTION_INFO_V1(snowflake_layout_send);
PG_FUNCTION_INFO_V1(snowflake_layout_eq);
PG_FUNCTION_INFO_V1(snowflake_layout_ne);
PG_FUNCTION_INFO_V1(snowflake_layout_info);
PG_FUNCTION_INFO_V1(snowflake_internal_presets);

static Layout *layout_from_text(const char *text);

Datum
snowflake_layout_in(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(layout_from_text(PG_GETARG_CSTRING(0)));
}

Datum
snowflake_layout_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(layout_to_text(PG_GETARG_LAYOUT(0)));
}

Datum
snowflake_layout_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length;

	PG_RETURN_POINTER(layout_from_text(pq_getmsgtext(message,
													 message->len -
														 message->cursor,
													 &length)));
}

Datum
snowflake_layout_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(cstring_to_text(layout_to_text(PG_GETARG_LAYOUT(0))));
}

Datum
snowflake_layout_eq(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
snowflake_layout_ne(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(!layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
snowflake_layout_info(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(0);
	Interval tick = {.time = layout->tick * INT64CONST(1000)};
	Datum values[] =
		{TimestampTzGetDatum(time_to_timestamp(layout->epoch)),
		 IntervalPGetDatum(&tick),
		 Int32GetDatum(layout->time_bits),
		 Int32GetDatum(layout->shard_bits),
		 Int32GetDatum(layout->sequence_bits),
		 Int32GetDatum(layout->datacenter_bits),
		 CStringGetTextDatum(layout->sequence_first ? "sequence_first"
													: "shard_first"),
		 Int64GetDatum(field_max(layout->shard_bits) + 1),
		 Int64GetDatum((field_max(layout->sequence_bits) + 1) *
					   layout_ticks(layout, 1000)),
		 TimestampTzGetDatum(time_to_timestamp(layout_end(layout)))};
	bool nulls[lengthof(values)] = {0};

	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_internal_presets(PG_FUNCTION_ARGS)
{
	FuncCallContext *call =
		SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	const Preset *preset = &layout_presets[call->call_cntr];

	if (preset->name == NULL)
		SRF_RETURN_DONE(call);
	SRF_RETURN_NEXT(call, PointerGetDatum(&preset->layout));
}

char *
layout_to_text(const Layout *layout)
{
	char text[MAX_LAYOUT_TEXT];

	layout_format(layout, text);
	return pstrdup(text);
}

/* Raise an error unless a value fits the field of this name and width. */
void
layout_check_field(const Layout *layout, const char *name, int64 value,
				   int bits)
{
	if (value < 0 || value > field_max(bits))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("%s %lld is out of range for layout \"%s\"", name,
					   (long long) value, layout_to_text(layout)),
				errhint("Use a %s from 0 to %lld, or a layout with a wider field.",
						name, (long long) field_max(bits)));
}

void
layout_refuse_id(const Layout *layout, int64 id)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("id %lld is out of range for layout \"%s\"", (long long) id,
				   layout_to_text(layout)),
			errdetail("The layout's ids run from 0 to %lld.",
					  (long long) layout_last_id(layout)),
			id < 0
				? errhint("No generator issues a negative id, so leave out such rows.")
				: errhint("Pass the layout that the id was made with."));
}

static Layout *
layout_from_text(const char *text)
{
	Layout *layout = palloc(sizeof(Layout));
	Cause cause;

	if (!layout_parse(text, layout, &cause))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid snowflake layout: \"%.*s\"",
					   pg_mbcliplen(text, (int) strlen(text), 200), text),
				errdetail("%s", cause.text),
				errhint("Give a preset, overrides or both, as in 'instagram, epoch=2018-01-01'."));
	if (*cause.text != '\0' && !is_restoring())
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("ambiguous snowflake layout: \"%.200s\"", text),
				errdetail("%s", cause.text),
				errhint("Correct the text. If you do mean it as it stands, write '%s'.",
						layout_to_text(layout)));
	return layout;
}
