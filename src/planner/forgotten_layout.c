/*
 * forgotten_layout.c
 *		Finds calls that leave out the layout of a column that has another.
 *
 * Such a call reads the ids as 'standard', and a DELETE of old rows can then
 * take all of them.  Decoders are IMMUTABLE and must not guess, so we refuse a
 * statement that changes rows, and warn of any other.  A false alarm stops an
 * application, so a call counts only if its answer depends on the difference.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/warn_once.h"
#include "catalog/column_layout.h"
#include "catalog/layout_type.h"
#include "catalog/our_function.h"
#include "planner/decoder_support.h"
#include "planner/forgotten_layout.h"

/* The fields of an id, as bits in the order of snowflake_decode's columns. */
#define READS_TIME (1 << 0)
#define READS_SHARD (1 << 1)
#define READS_DATACENTER (1 << 2)
#define READS_WORKER (1 << 3)
#define READS_SEQUENCE (1 << 4)
#define READS_ALL (~0)

typedef struct Walk
{
	Scope *scope;
	List *found; /* of Forgotten */
} Walk;

static void walk_level(Walk *walk);
static bool walk_node(Node *node, void *context);
static void walk_var(Walk *walk, const Var *var);
static bool check_decoder(Walk *walk, Node *node, int wanted);
static void check_comparison(Walk *walk, Node *left, Node *right);
static void check_bound(Walk *walk, Node *bound, Node *id);
static void check_id(Walk *walk, Node *id, const char *function, int reads,
					 bool is_argument);
static int fields_read_by(const char *function);
static int fields_misread(const Layout *layout);
static bool changes_rows(const Query *query);

/* A list of Forgotten.  The expression may be the scope's whole query. */
List *
forgotten_layouts(Scope *scope, Node *expression)
{
	Walk walk = {scope};

	if (IsA(expression, Query))
		walk_level(&walk);
	else
		walk_node(expression, &walk);
	return walk.found;
}

void
forgotten_layout_check(PlannerInfo *root, Node *expression)
{
	List *found = forgotten_layouts(scope_of(root), expression);
	ListCell *cell;

	while (root->parent_root != NULL)
		root = root->parent_root;
	foreach (cell, found)
	{
		Forgotten *call = lfirst(cell);

		if (changes_rows(root->parse))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s", call->message), errdetail("%s", call->detail),
					errhint("%s", call->hint));
		warn_once(ERRCODE_INVALID_PARAMETER_VALUE, call->message, call->detail,
				  call->hint);
	}
}

/*
 * Only what the statement uses counts.  So the outputs of a subquery in FROM
 * are left for the level above, which is planning its FROM list just then.
 */
static void
walk_level(Walk *walk)
{
	PlannerInfo *root = walk->scope->root;
	PlannerInfo *outer = root->parent_root;
	bool is_in_from = outer != NULL && outer->simple_rel_array != NULL &&
					  outer->parse->setOperations == NULL;
	Query rest = *root->parse;
	ListCell *cell;

	foreach (cell, rest.targetList)
	{
		TargetEntry *output = lfirst(cell);

		/* Junk that nothing sorts by is a row mark, which the planner added. */
		if (output->ressortgroupref != 0 || (!is_in_from && !output->resjunk))
			walk_node((Node *) output->expr, walk);
	}
	rest.targetList = NIL;
	query_tree_walker(&rest, walk_node, walk,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	for (int i = 1; i < root->simple_rel_array_size; i++)
		if (root->simple_rel_array[i] != NULL)
			walk_node((Node *) root->simple_rel_array[i]->lateral_vars, walk);
}

/* A subquery is passed over: it is checked when it is planned. */
static bool
walk_node(Node *node, void *context)
{
	Walk *walk = context;
	OpExpr *op = (OpExpr *) node;
	RowCompareExpr *rows = (RowCompareExpr *) node;
	FieldSelect *field = (FieldSelect *) node;

	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, Var))
		walk_var(walk, (Var *) node);

	/* Of snowflake_decode's result, only the fields that are used count. */
	if (IsA(node, FieldSelect) &&
		strcmp(left_out_of((Node *) field->arg), "snowflake_decode") == 0)
		return check_decoder(walk, (Node *) field->arg,
							 1 << (field->fieldnum - 1));
	if (IsA(node, RangeTblFunction) &&
		strcmp(left_out_of(((RangeTblFunction *) node)->funcexpr),
			   "snowflake_decode") == 0)
		return check_decoder(walk, ((RangeTblFunction *) node)->funcexpr, 0);
	if (IsA(node, FuncExpr))
		return check_decoder(walk, node, READS_ALL);

	for (int i = 0; IsA(node, RowCompareExpr) && i < list_length(rows->largs);
		 i++)
		check_comparison(walk, list_nth(rows->largs, i),
						 list_nth(rows->rargs, i));
	if (IsA(node, OpExpr) && op->opresulttype == BOOLOID &&
		list_length(op->args) == 2)
		check_comparison(walk, linitial(op->args), lsecond(op->args));
	return expression_tree_walker(node, walk_node, walk);
}

/* Three kinds of Var stand for expressions that the query holds elsewhere. */
static void
walk_var(Walk *walk, const Var *var)
{
	Scope *scope = walk->scope;
	RangeTblEntry *entry;
	int column = var->varattno; /* 0: the whole row */
	ListCell *cell;

	if (var->varlevelsup != 0 || IS_SPECIAL_VARNO(var->varno) || column < 0)
		return;
	entry = rt_fetch(var->varno, scope->query->rtable);

	/* A column of snowflake_decode() in FROM. */
	foreach (cell, entry->rtekind == RTE_FUNCTION ? entry->functions : NIL)
	{
		RangeTblFunction *function = lfirst(cell);

		if (strcmp(left_out_of(function->funcexpr), "snowflake_decode") == 0 &&
			(var->varattno == 0 ||
			 (column > 0 && column <= function->funccolcount)))
			check_decoder(walk, function->funcexpr,
						  var->varattno ? 1 << (column - 1) : READS_ALL);
		column -= function->funccolcount;
	}

	if (entry->rtekind != RTE_SUBQUERY)
		return;

	/* A column of a UNION ALL whose branches were merged into this level. */
	if (entry->inh)
		walk_node((Node *) union_branch_values(scope->root, var), walk);

	/* A column of any other subquery. */
	walk->scope = scope_of_subquery(scope, var);
	foreach (cell, walk->scope ? walk->scope->query->targetList : NIL)
		if (column == lfirst_node(TargetEntry, cell)->resno ||
			(column == 0 && !lfirst_node(TargetEntry, cell)->resjunk))
			walk_node(lfirst(cell), walk);
	walk->scope = scope;
}

/* The node is a call of any function.  Goes on to walk its arguments. */
static bool
check_decoder(Walk *walk, Node *node, int wanted)
{
	const char *function = left_out_of(node);
	int reads = fields_read_by(function) & wanted;

	if (reads != 0)
		check_id(walk, call_argument((FuncExpr *) node, 0), function, reads,
				 true);
	return expression_tree_walker(node, walk_node, walk);
}

static void
check_comparison(Walk *walk, Node *left, Node *right)
{
	check_bound(walk, left, right);
	check_bound(walk, right, left);
}

static void
check_bound(Walk *walk, Node *bound, Node *id)
{
	ListCell *cell;

	foreach (cell, value_sources(walk->scope, bound))
	{
		const char *function =
			left_out_of(((Source *) lfirst(cell))->expression);

		if (strcmp(function, "snowflake_min_id") == 0 ||
			strcmp(function, "snowflake_max_id") == 0)
			check_id(walk, id, function, READS_TIME, false);
	}
}

/* The id is the function's argument, or else is compared with its result. */
static void
check_id(Walk *walk, Node *id, const char *function, int reads,
		 bool is_argument)
{
	List *sources = value_sources(walk->scope, id);
	ListCell *cell;

	foreach (cell, sources)
	{
		Source *source = lfirst(cell);
		const char *column;
		const char *layout;
		ColumnLayout has;
		Forgotten *call;

		if (!OidIsValid(source->table))
			continue;
		column = get_attname(source->table,
							 ((Var *) source->expression)->varattno, true);
		if (!column_layout(source->table, column, walk->scope->root, &has) ||
			(fields_misread(&has.layout) & reads) == 0)
			continue;

		column = quote_identifier(column);
		layout = layout_to_text(&has.layout);
		call = palloc(sizeof(Forgotten));
		call->message =
			psprintf("%s is called without a layout, but column %s.%s has layout \"%s\"",
					 function, quote_identifier(get_rel_name(source->table)),
					 column, layout);
		call->detail =
			"A layout that is left out is \"standard\", which gives a wrong answer for these ids.";
		call->hint =
			psprintf("Write %s(%s, '%s')%s.", function,
					 is_argument ? column : "...", layout,
					 list_length(sources) > 1
						 ? " where that table is read, unless all these ids have that layout"
						 : "");
		walk->found = lappend(walk->found, call);
	}
}

/* 0 unless the function takes an id and a layout. */
static int
fields_read_by(const char *function)
{
	static const struct
	{
		const char *name;
		int reads;
	} decoders[] = {{"snowflake_timestamp", READS_TIME},
					{"snowflake_to_uuid", READS_TIME},
					{"snowflake_advance", READS_TIME},
					{"snowflake_shard", READS_SHARD},
					{"snowflake_sequence", READS_SEQUENCE},
					{"snowflake_decode", READS_ALL}};

	for (int i = 0; i < (int) lengthof(decoders); i++)
		if (strcmp(function, decoders[i].name) == 0)
			return decoders[i].reads;
	return 0;
}

/* The fields that 'standard' gets wrong in ids of this layout. */
static int
fields_misread(const Layout *layout)
{
	const Layout *standard = &layout_presets[0].layout;
	int fields = 0;

	if (layout->epoch != standard->epoch || layout->tick != standard->tick ||
		layout_time_shift(layout) != layout_time_shift(standard))
		fields |= READS_TIME;
	if (layout->sequence_first ||
		layout->sequence_bits != standard->sequence_bits)
		fields |= READS_SEQUENCE | READS_SHARD;
	if (layout->shard_bits != standard->shard_bits)
		fields |= READS_SHARD;
	if ((fields & READS_SHARD) ||
		layout->datacenter_bits != standard->datacenter_bits)
		fields |= READS_DATACENTER | READS_WORKER;
	return fields;
}

/* Does the statement have an UPDATE, DELETE or MERGE in it? */
static bool
changes_rows(const Query *query)
{
	ListCell *cell;

	if (query->onConflict != NULL &&
		query->onConflict->action == ONCONFLICT_UPDATE)
		return true;
	foreach (cell, query->cteList)
		if (changes_rows((Query *) lfirst_node(CommonTableExpr, cell)
							 ->ctequery))
			return true;
	return query->commandType != CMD_SELECT &&
		   query->commandType != CMD_INSERT;
}
