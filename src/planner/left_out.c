/*
 * left_out.c
 *		Fills in a layout that a call leaves out, or refuses the call.
 *
 * The first of these applies:
 *
 * 1. The id is plainly a column that has a layout: that layout.
 * 2. No column of the database has another layout than 'standard': that one.
 * 3. Otherwise the call is an error.
 *
 * In a table's definition it is always 'standard', so that stored data keeps
 * its meaning; misreadings.c finds the places where that is wrong.
 *
 * The server fills in default arguments before it shows a call to its support
 * function, so a default of 'standard' could not be told from a layout that
 * was written out.  Hence the default is a call of snowflake_default_layout().
 * Being STABLE, it also keeps the call from being evaluated before we see it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/restoring.h"
#include "catalog/fold_as_owner.h"
#include "catalog/layout_type.h"
#include "catalog/our_function.h"
#include "planner/fold_context.h"
#include "planner/id_source.h"
#include "planner/left_out.h"

PG_FUNCTION_INFO_V1(snowflake_default_layout);
PG_FUNCTION_INFO_V1(snowflake_internal_undecided_layout);

/* Where left_out_calls() gathers its result, while it runs. */
static List **gathered;

static Node *choose_layout(PlannerInfo *root, const FuncExpr *call,
						   FuncExpr *stand_in);

/* This runs only if no support function has replaced them. */
Datum
snowflake_default_layout(PG_FUNCTION_ARGS)
{
	left_out_refuse(InvalidOid);
	PG_RETURN_POINTER(&layout_presets[0].layout);
}

/*
 * This takes the default's place in a call that the planner may show us again.
 * The argument is the layout if it does not, or null if we cannot tell.
 */
Datum
snowflake_internal_undecided_layout(PG_FUNCTION_ARGS)
{
	if (!PG_ARGISNULL(0))
		PG_RETURN_DATUM(PG_GETARG_DATUM(0));
	return snowflake_default_layout(fcinfo);
}

/* Returns the call with its layout, or NULL if there is nothing to change. */
Node *
left_out_fill_in(PlannerInfo *root, const FuncExpr *call)
{
	FuncExpr *filled = NULL;
	bool is_constant = true;
	ListCell *cell;

	foreach (cell, call->args)
	{
		Node *layout;

		if (!is_call_of(lfirst(cell), "snowflake_default_layout") &&
			!is_call_of(lfirst(cell), UNDECIDED))
		{
			is_constant &= IsA(lfirst(cell), Const);
			continue;
		}
		layout = choose_layout(root, call, lfirst(cell));
		is_constant &= IsA(layout, Const);
		filled = palloc(sizeof(FuncExpr));
		*filled = *call;
		filled->args = list_copy(call->args);
		lfirst(list_nth_cell(filled->args, foreach_current_index(cell))) =
			layout;
	}
	if (filled != NULL && is_constant)
		return eval_const_expressions(root, (Node *) filled);
	return (Node *) filled;
}

/*
 * The calls without a layout that the server meets when it prepares an
 * expression outside a query, those in inlined functions included.  If the
 * expression is part of a table's definition, give the table.
 */
List *
left_out_calls(Node *expression, Oid table)
{
	List **outer = gathered;
	List **calls = palloc0(sizeof(List *));

	gathered = calls;
	PG_TRY();
	{
		if (OidIsValid(table))
			fold_as_owner(expression, table);
		else
			eval_const_expressions(NULL, expression);
	}
	PG_FINALLY();
	{
		gathered = outer;
	}
	PG_END_TRY();
	return *calls;
}

/* The id that a call reads, or NULL if it builds one. */
Node *
left_out_id(const FuncExpr *call)
{
	return exprType(linitial(call->args)) == INT8OID ? linitial(call->args)
													 : NULL;
}

char *
left_out_message(Oid function, const OtherLayout *column)
{
	const char *table = get_rel_name(column->table);
	const char *name = get_attname(column->table, column->column, true);

	return psprintf("%s is called without a layout, but column %s.%s has %s",
					OidIsValid(function) ? get_func_name(function)
										 : "a snowflake function",
					quote_identifier(table ? table : "?"),
					quote_identifier(name ? name : "?"),
					column->has.evidence == LAYOUT_KNOWN
						? psprintf("layout \"%s\"",
								   layout_to_text(&column->has.layout))
						: "a layout that cannot be determined");
}

/* How to write the call with this layout. */
char *
left_out_spelling(Oid function, const Layout *layout)
{
	const char *text = layout ? layout_to_text(layout) : "LAYOUT";

	if (!OidIsValid(function))
		return psprintf("layout => '%s'", text);
	return psprintf("%s(%s'%s')", get_func_name(function),
					strcmp(our_function_symbol(function),
						   "snowflake_horizon") == 0
						? ""
						: "..., ",
					text);
}

/* Raise an error if any column has another layout than 'standard'. */
void
left_out_refuse(Oid function)
{
	const OtherLayout *other = other_layout();

	if (other != NULL && !is_restoring())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s", left_out_message(function, other)),
				errdetail("In such a database, only a call on a column that has a layout may leave it out."),
				errhint("Write %s for that column's ids, or %s for standard ones.",
						left_out_spelling(function,
										  other->has.evidence == LAYOUT_KNOWN
											  ? &other->has.layout
											  : NULL),
						left_out_spelling(function,
										  &layout_presets[0].layout)));
}

static Node *
choose_layout(PlannerInfo *root, const FuncExpr *call, FuncExpr *stand_in)
{
	const Layout *standard = &layout_presets[0].layout;
	bool is_second_time = is_call_of((Node *) stand_in, UNDECIDED);
	Node *id = left_out_id(call);
	Oid type = stand_in->funcresulttype;

	if (fold_is_of_definition(root))
	{
		if (is_second_time)
			return (Node *) stand_in;
		if (root == NULL && gathered != NULL)
			*gathered = lappend(*gathered, copyObject((FuncExpr *) call));
		return (Node *) layout_constant(type, standard);
	}

	/* Rules 1 and 2 then agree, and this one costs nothing. */
	if (other_layout() == NULL)
	{
		if (!is_second_time)
			other_layout_rely_on_none(root, stand_in->funcid);
		return (Node *) layout_constant(type, standard);
	}

	if (id != NULL && root->parse != NULL && root->glob != NULL)
	{
		PlannerInfo *outer = fold_outside_exists(root);
		bool is_in_sublink = outer != NULL;
		IdSource *source = palloc(sizeof(IdSource));
		Var *column = (Var *) without_casts(id);
		Const *layout;

		if (is_in_sublink)
			root = outer;
		*source = id_source(root, id, is_in_sublink);
		layout = source->is_known ? layout_constant(type, &source->layout)
								  : makeNullConst(type, -1, InvalidOid);
		if (is_in_sublink && !source->is_known)
			return (Node *) call_beside(call->funcid, UNDECIDED,
										list_make1(layout));
		if (source->looked_outside && !is_second_time &&
			fold_may_be_of_from(root, id))
		{
			/*
			 * If the next level out was mistaken, the call will be folded
			 * again.
			 */
			layout->constisnull |=
				!IsA(column, Var) || column->varlevelsup > 1;
			return (Node *) call_beside(call->funcid, UNDECIDED,
										list_make1(layout));
		}
		if (source->is_known)
			return (Node *) layout;
	}
	left_out_refuse(call->funcid);

	/* We are restoring a dump.  Later statements must not use this plan. */
	if (root->glob != NULL)
		root->glob->transientPlan = true;
	return (Node *) layout_constant(type, standard);
}
