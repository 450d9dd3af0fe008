/*
 * decoder_support.c
 *		The support function of the decoders, and their default layout.
 *
 * Constant folding shows every call of a decoder to its support function.
 * That loads this library if need be, in time for our hooks to see even a
 * connection's first statement, and lets them pass over all other statements.
 *
 * By then the server has filled in default arguments, so a default of
 * 'standard' could not be told from a layout that was written out.  Hence the
 * default is a call of snowflake_default_layout().  Being STABLE, it keeps the
 * decoder from being evaluated before we see it.  We put 'standard' in its
 * place, and record in the node's location that it was left out.  A location
 * survives copying and folding, and equal() ignores it, so the call still
 * matches an index.  The server takes any negative one for "unknown".
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"

#include "pure/layout.h"
#include "catalog/our_function.h"
#include "planner/decoder_support.h"
#include "planner/time_rewrite.h"

/* Locations: of a call, and of the constants that two of them can become. */
#define LEFT_OUT (-2)
#define LEFT_OUT_OF_MIN_ID (-3)
#define LEFT_OUT_OF_MAX_ID (-4)

PG_FUNCTION_INFO_V1(snowflake_default_layout);
PG_FUNCTION_INFO_V1(snowflake_time_support);

TimestampTz decoder_seen_at;

static Node *fill_in_layout(PlannerInfo *root, const FuncExpr *call);

Datum
snowflake_default_layout(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(&layout_presets[0].layout);
}

/* This supports the markers of time_rewrite.c too.  Only they have one
 * argument. */
Datum
snowflake_time_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);
	List *arguments;

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	arguments = request->fcall->args;
	if (list_length(arguments) == 1)
		PG_RETURN_POINTER(time_rewrite_for_child(request->root,
												 request->fcall));

	decoder_seen_at = GetCurrentStatementStartTimestamp();
	if (!is_call_of(lsecond(arguments), "snowflake_default_layout"))
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(fill_in_layout(request->root, request->fcall));
}

/*
 * The C symbol of our function, if the node is or was a call of one without
 * its second argument; otherwise an empty string.  The node may be folded or
 * not.
 */
const char *
left_out_of(const Node *node)
{
	const FuncExpr *call = (const FuncExpr *) node;

	if (IsA(node, Const) &&
		((const Const *) node)->location == LEFT_OUT_OF_MIN_ID)
		return "snowflake_min_id";
	if (IsA(node, Const) &&
		((const Const *) node)->location == LEFT_OUT_OF_MAX_ID)
		return "snowflake_max_id";
	if (IsA(node, FuncExpr) &&
		(call->location == LEFT_OUT || call_argument(call, 1) == NULL))
		return our_function_symbol(call->funcid);
	return "";
}

static Node *
fill_in_layout(PlannerInfo *root, const FuncExpr *call)
{
	FuncExpr *filled = copyObject((FuncExpr *) call);
	Node *result;

	lsecond(filled->args) = layout_constant(exprType(lsecond(call->args)),
											&layout_presets[0].layout);
	filled->location = LEFT_OUT;
	if (!IsA(linitial(call->args), Const))
		return (Node *) filled;

	result = eval_const_expressions(root, (Node *) filled);
	if (IsA(result, Const) && is_call_of((Node *) call, "snowflake_min_id"))
		((Const *) result)->location = LEFT_OUT_OF_MIN_ID;
	if (IsA(result, Const) && is_call_of((Node *) call, "snowflake_max_id"))
		((Const *) result)->location = LEFT_OUT_OF_MAX_ID;
	return result;
}
