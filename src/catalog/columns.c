/*
 * columns.c
 *		The function behind the view snowflake_columns.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "common/result_row.h"
#include "catalog/column_layout.h"

PG_FUNCTION_INFO_V1(snowflake_columns);

/*
 * One row if the column has a layout, and otherwise none.  The layout is NULL
 * if it cannot be determined.
 */
Datum
snowflake_columns(PG_FUNCTION_ARGS)
{
	ColumnLayout found =
		column_layout(NULL, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (found.evidence != LAYOUT_NONE)
	{
		Datum values[] = {PointerGetDatum(&found.layout),
						  Int32GetDatum(found.shard),
						  CStringGetTextDatum(found.by_foreign_key
												  ? "foreign key"
												  : "default")};
		bool nulls[] = {found.evidence == LAYOUT_UNCLEAR, !found.has_shard,
						false};

		result_add_row(fcinfo, values, nulls);
	}
	return (Datum) 0;
}
