/*
 * copy_default.c
 *		Lets COPY insert in batches when a default is snowflake_nextval().
 *
 * COPY goes row by row if a default is volatile, in case it reads the table.
 * It makes an exception only for nextval(), and ours is as harmless.  So while
 * COPY prepares its defaults, we substitute a twin that is marked STABLE; the
 * executor still calls it for each row.
 *
 * No other statement may get the twin.  ALTER TABLE ... ADD COLUMN would call
 * it once, and give every row the same id.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "catalog/our_function.h"
#include "generator/nextval.h"
#include "generator/utility.h"

PG_FUNCTION_INFO_V1(snowflake_nextval_support);

static bool is_plain(Oid function);

Datum
snowflake_nextval_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);
	Oid types[] = {InvalidOid, INT4OID, INTERNALOID};
	List *args;
	Oid twin;

	/*
	 * A column's default is folded without a root.  A query that COPY runs, as
	 * in a trigger, has one.
	 */
	if (!in_copy_from || !IsA(request, SupportRequestSimplify) ||
		request->root != NULL)
		PG_RETURN_POINTER(NULL);

	args = list_copy(request->fcall->args);
	if (args == NIL)
	{
		Oid input =
			function_beside(request->fcall->funcid, "snowflake_layout_in",
							&(Oid){CSTRINGOID}, 1);

		/* Supply the argument that snowflake_next_id() leaves out. */
		if (!OidIsValid(input))
			PG_RETURN_POINTER(NULL);
		args = list_make1(layout_constant(get_func_rettype(input),
										  STANDARD_LAYOUT));
	}
	if (list_length(args) == 1)
		args = lappend(args, makeNullConst(INT4OID, -1, InvalidOid));
	types[0] = exprType(linitial(args));
	twin = function_beside(request->fcall->funcid, "snowflake_nextval_in_copy",
						   types, lengthof(types));

	/* Only its cost keeps inlining from repeating a call of the twin. */
	if (cpu_operator_cost <= 0 || !is_plain(request->fcall->funcid) ||
		!OidIsValid(twin) || !is_plain(twin))
		PG_RETURN_POINTER(NULL);

	args = lappend(args, makeConst(INTERNALOID, -1, InvalidOid, sizeof(Datum),
								   0, false, true));
	PG_RETURN_POINTER(makeFuncExpr(twin, INT8OID, args, InvalidOid, InvalidOid,
								   COERCE_EXPLICIT_CALL));
}

/* May we call it, and has no ALTER FUNCTION wrapped it in settings? */
static bool
is_plain(Oid function)
{
	FmgrInfo info;

	fmgr_info(function, &info);
	return info.fn_addr == snowflake_nextval &&
		   may_execute(function, GetUserId());
}
