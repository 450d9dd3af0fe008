/*
 * id_text.c
 *		SQL functions that write ids as short text and read them back.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "pure/encoding.h"
#include "common/compat.h"

PG_FUNCTION_INFO_V1(snowflake_id_out);
PG_FUNCTION_INFO_V1(snowflake_to_text);
PG_FUNCTION_INFO_V1(snowflake_from_text);

static const Encoding *encoding_named(const text *name);
static char *excerpt(const text *value);

Datum
snowflake_id_out(PG_FUNCTION_ARGS)
{
	return int8out(fcinfo);
}

Datum
snowflake_to_text(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	const Encoding *encoding = encoding_named(PG_GETARG_TEXT_PP(1));
	char result[MAX_ENCODED_TEXT];

	if (id < 0)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("cannot encode negative id %lld", (long long) id),
				errhint("Snowflake ids are never negative: check where this one came from."));
	encoding_write(encoding, id, result);
	PG_RETURN_TEXT_P(cstring_to_text(result));
}

Datum
snowflake_from_text(PG_FUNCTION_ARGS)
{
	const text *value = PG_GETARG_TEXT_PP(0);
	const Encoding *encoding = encoding_named(PG_GETARG_TEXT_PP(1));
	const char *bytes = VARDATA_ANY(value);
	int64 id;
	size_t bad = 0;
	Reading reading =
		encoding_read(encoding, bytes, VARSIZE_ANY_EXHDR(value), &id, &bad);

	if (reading == READ_OVERFLOW)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("%s text \"%s\" is out of range for an id",
					   encoding->name, excerpt(value)),
				errdetail("An id has at most 63 bits."),
				errhint("Pass the id's text alone, with the encoding that it was written in."));
	if (reading != READ_OK)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid %s id: \"%s\"", encoding->name,
					   excerpt(value)),
				reading == READ_EMPTY
					? errdetail("The text has no digits.")
					: errdetail("Character %zu, \"%.*s\", is not a digit of this encoding.",
								bad + 1, pg_mblen(bytes + bad), bytes + bad),
				errhint("Use only %s, or name the encoding that the text was written in.",
						encoding->summary));
	PG_RETURN_INT64(id);
}

static const Encoding *
encoding_named(const text *name)
{
	const Encoding *encoding =
		encoding_find(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));

	if (encoding == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown id encoding \"%s\"", excerpt(name)),
				errhint("Use base62, base32 (Crockford's) or shortcode (Instagram's)."));
	return encoding;
}

/* As much of a value as a message should quote. */
static char *
excerpt(const text *value)
{
	const char *bytes = VARDATA_ANY(value);
	int length = (int) VARSIZE_ANY_EXHDR(value);
	int shown = pg_mbcliplen(bytes, length, 60);

	return psprintf("%.*s%s", shown, bytes, shown < length ? "..." : "");
}
