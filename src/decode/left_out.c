/*
 * left_out.c
 *		Fills in a layout that a call leaves out, or refuses the call.
 *
 * A layout that is left out never means anything but 'standard'.  The call is
 * refused if the database has switched on other layouts, or if its statement
 * reads a column of another layout, since a table can move without the switch.
 * A call in a table's definition is not refused, or the table would be
 * unusable.  There are two exceptions: a call for a time such as now(), and
 * any call once the transaction has locked a Citus table of another layout.
 *
 * The server fills in default arguments before it shows a call to its support
 * function, so a default of 'standard' could not be told from a layout that
 * was written out.  Hence the default is a call of snowflake_default_layout().
 * Being STABLE, it also keeps the call from being evaluated before we see it.
 */
#include "postgres.h"

#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "common/restoring.h"
#include "catalog/citus.h"
#include "catalog/column_layout.h"
#include "catalog/layout_switch.h"
#include "catalog/layout_type.h"
#include "catalog/our_function.h"
#include "decode/left_out.h"

PG_FUNCTION_INFO_V1(snowflake_default_layout);

/* Tables that were found to have no column of another layout, by hash. */
static Oid standard_tables[128];

static bool is_in_definition(const PlannerInfo *root, const FuncExpr *call);
static void check_switch(Oid function);
static void check_statement(PlannerInfo *root, Oid function);
static bool check_tables(Node *node, void *function);
static void check_table(Oid table, Oid function);
static const char *name_of(Oid function);
static char *spelling(Oid function, const char *layout);
static void forget_tables(Datum arg, Oid table);

void
left_out_init(void)
{
	CacheRegisterRelcacheCallback(forget_tables, 0);
}

/* This runs only if no support function has replaced it. */
Datum
snowflake_default_layout(PG_FUNCTION_ARGS)
{
	check_switch(InvalidOid);
	PG_RETURN_POINTER(STANDARD_LAYOUT);
}

/* Returns the call with its layout, or NULL if there is nothing to change. */
Node *
left_out_fill_in(PlannerInfo *root, const FuncExpr *call)
{
	bool is_constant = true;
	int place = -1;
	FuncExpr *filled;
	ListCell *cell;

	foreach (cell, call->args)
		if (is_call_of(lfirst(cell), "snowflake_default_layout"))
			place = foreach_current_index(cell);
		else
			is_constant &= IsA(lfirst(cell), Const);
	if (place < 0)
		return NULL;

	/* Citus folds without a root, so a stored query looks like a definition. */
	foreach (cell, root == NULL ? citus_locked_tables() : NIL)
		check_table(lfirst_oid(cell), call->funcid);
	if (!is_in_definition(root, call))
	{
		/*
		 * A function in the FROM of a lateral subquery is first folded without
		 * the outer query.  It is folded again once that is in sight.
		 */
		if (root != NULL && root->parent_root == NULL &&
			contain_vars_of_level((Node *) call->args, 1))
			return NULL;
		if (root != NULL && root->parse != NULL && root->glob != NULL)
			check_statement(root, call->funcid);
		check_switch(call->funcid);
	}

	filled = palloc(sizeof(FuncExpr));
	*filled = *call;
	filled->args = list_copy(call->args);
	cell = list_nth_cell(filled->args, place);
	lfirst(cell) = layout_constant(exprType(lfirst(cell)), STANDARD_LAYOUT);
	return is_constant ? eval_const_expressions(root, (Node *) filled)
					   : (Node *) filled;
}

/*
 * A table's definition is folded without a root.  So are new DDL and the
 * arguments of CALL, but only a tree from the catalogs has no locations.  A
 * function's stored body has none either, and may be the argument of a CALL
 * that deletes rows.  So a call for a time such as now() never passes.
 *
 * For constraint exclusion, a CHECK is folded with the query's root after its
 * tables were opened.  By then the query's own expressions are done, except
 * for placeholders in lateral references, which come before the equivalence
 * classes are complete.
 */
static bool
is_in_definition(const PlannerInfo *root, const FuncExpr *call)
{
	if (root == NULL)
		return exprLocation((Node *) call->args) < 0 &&
			   func_volatile(call->funcid) == PROVOLATILE_IMMUTABLE &&
			   (contain_var_clause(linitial(call->args)) ||
				!contain_mutable_functions(linitial(call->args)));
	return root->ec_merging_done ||
		   (root->simple_rel_array != NULL && !root->hasLateralRTEs);
}

static void
check_switch(Oid function)
{
	if (layout_switch_is_on() && !is_restoring())
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is called without a layout", name_of(function)),
				errdetail("This database has the extension snowflake_layouts, so every call must name one."),
				errhint("Write %s for standard ids. \"SELECT * FROM snowflake_columns;\" shows each column's layout.",
						spelling(function, "standard")));
}

/*
 * A query may have thousands of calls, so we look only once for each root.  An
 * earlier plan may have had a root at the same address.  We tell this plan
 * from that one by a dependency that we add, which is otherwise of no effect.
 */
static void
check_statement(PlannerInfo *root, Oid function)
{
	static const PlannerInfo *checked;
	PlannerGlobal *plan = root->glob;
	ListCell *cell;

	if (root == checked &&
		list_member_oid(plan->relationOids, ExtensionRelationId))
		return;
	for (PlannerInfo *level = root; level; level = level->parent_root)
		check_tables((Node *) level->parse, &function);

	/* A subquery that has been planned is no longer in its parent's tree. */
	foreach (cell, plan->subroots)
		if (lfirst(cell) != NULL)
			check_tables((Node *) lfirst_node(PlannerInfo, cell)->parse,
						 &function);
	plan->relationOids =
		list_append_unique_oid(plan->relationOids, ExtensionRelationId);
	checked = root;
}

static bool
check_tables(Node *node, void *function)
{
	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, check_tables, function,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, check_tables, function);
	if (entry->rtekind == RTE_RELATION)
		check_table(entry->relid, *(Oid *) function);
	return false;
}

static void
check_table(Oid table, Oid function)
{
	const char *column;

	if (standard_tables[table % lengthof(standard_tables)] == table)
		return;
	for (AttrNumber i = 1; (column = get_attname(table, i, true)) != NULL; i++)
	{
		ColumnLayout has = column_layout(NULL, table, column);
		bool is_known = has.evidence == LAYOUT_KNOWN;
		char *layout;

		if (is_known ? layout_equal(&has.layout, STANDARD_LAYOUT)
					 : has.evidence == LAYOUT_NONE)
			continue;
		layout = is_known ? layout_to_text(&has.layout) : "LAYOUT";
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is called without a layout, but column %s.%s has %s",
					   name_of(function),
					   quote_identifier(get_rel_name(table)),
					   quote_identifier(column),
					   is_known ? psprintf("layout \"%s\"", layout)
								: "a layout that cannot be determined"),
				errhint("Write %s for that column's ids, or %s for standard ones.",
						spelling(function, layout),
						spelling(function, "standard")));
	}
	standard_tables[table % lengthof(standard_tables)] = table;
}

static const char *
name_of(Oid function)
{
	return OidIsValid(function) ? get_func_name(function)
								: "a snowflake function";
}

/* How to write the call with this layout. */
static char *
spelling(Oid function, const char *layout)
{
	if (!OidIsValid(function))
		return psprintf("layout => '%s'", layout);
	if (strcmp(our_function_symbol(function), "snowflake_horizon") == 0)
		return psprintf("%s('%s')", name_of(function), layout);
	return psprintf("%s(..., '%s')", name_of(function), layout);
}

/* A column can get its layout from another table, so we forget them all. */
static void
forget_tables(Datum arg, Oid table)
{
	memset(standard_tables, 0, sizeof(standard_tables));
}
