/*
 * loose_calls.c
 *		Left-out layouts in what a utility statement evaluates itself.
 *
 * These are the arguments of CALL and EXECUTE, partition bounds, COPY's WHERE,
 * a new column's default and ALTER TYPE's USING.  The server folds them as it
 * does an index's expression, so our support function must take them for
 * 'standard'.  We look at them first.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "utils/lsyscache.h"

#include "common/restoring.h"
#include "catalog/our_function.h"
#include "planner/left_out.h"
#include "planner/loose_calls.h"

static void check_bound(const PartitionBoundSpec *bound, const char *source);
static void check_raw(List *expressions, ParseExprKind kind, RangeVar *name,
					  const char *source);
static void check_expression(Node *expression, Oid table);
static bool has_call(Node *node, void *context);
static Node *column_of_table(ParseState *parser, ColumnRef *reference);

void
loose_calls_check(Node *statement, const char *source)
{
	CopyStmt *copy = (CopyStmt *) statement;
	AlterTableStmt *alter = (AlterTableStmt *) statement;
	ListCell *cell;
	ListCell *part;

	switch (statement ? nodeTag(statement) : T_Invalid)
	{
		case T_Query:
			loose_calls_check(((Query *) statement)->utilityStmt, source);
			break;
		case T_ExplainStmt:
			loose_calls_check(((ExplainStmt *) statement)->query, source);
			break;
		case T_CreateTableAsStmt:
			loose_calls_check(((CreateTableAsStmt *) statement)->query,
							  source);
			break;
		case T_CallStmt:
			if (other_layout() != NULL)
				check_expression((Node *) ((CallStmt *) statement)
									 ->funcexpr->args,
								 InvalidOid);
			break;
		case T_ExecuteStmt:
			check_raw(((ExecuteStmt *) statement)->params,
					  EXPR_KIND_EXECUTE_PARAMETER, NULL, source);
			break;
		case T_CopyStmt:
			check_raw(list_make1(copy->whereClause), EXPR_KIND_COPY_WHERE,
					  copy->relation, source);
			break;
		case T_CreateStmt:
		case T_CreateForeignTableStmt:
			check_bound(((CreateStmt *) statement)->partbound, source);
			break;
		case T_AlterTableStmt:
			foreach (cell, alter->cmds)
			{
				AlterTableCmd *command = lfirst(cell);

				if (command->subtype == AT_AttachPartition)
					check_bound(castNode(PartitionCmd, command->def)->bound,
								source);
				foreach (part,
						 command->subtype == AT_AddColumn
							 ? castNode(ColumnDef, command->def)->constraints
							 : NIL)
					if (lfirst_node(Constraint, part)->contype ==
						CONSTR_DEFAULT)
						check_raw(list_make1(lfirst_node(Constraint, part)
												 ->raw_expr),
								  EXPR_KIND_COLUMN_DEFAULT, NULL, source);
				if (command->subtype == AT_AlterColumnType)
					check_raw(list_make1(castNode(ColumnDef, command->def)
											 ->raw_default),
							  EXPR_KIND_ALTER_COL_TRANSFORM, alter->relation,
							  source);
			}
			break;
		default:
			break;
	}
}

static void
check_bound(const PartitionBoundSpec *bound, const char *source)
{
	if (bound != NULL)
		check_raw(list_concat(list_concat_copy(bound->listdatums,
											   bound->lowerdatums),
							  bound->upperdatums),
				  EXPR_KIND_PARTITION_BOUND, NULL, source);
}

/* The expressions may name the columns of a table. */
static void
check_raw(List *expressions, ParseExprKind kind, RangeVar *name,
		  const char *source)
{
	ListCell *cell;

	foreach (cell, is_restoring() ? NIL : expressions)
	{
		ParseState *parser;
		Node *expression;
		Oid table;

		if (!has_call(lfirst(cell), NULL) || other_layout() == NULL)
			continue;
		table = name ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;
		if (name != NULL && !OidIsValid(table))
			return;
		parser = make_parsestate(NULL);
		parser->p_sourcetext = source;
		parser->p_pre_columnref_hook = column_of_table;
		parser->p_ref_hook_state = &table;
		expression = transformExpr(parser, copyObject(lfirst(cell)), kind);
		assign_expr_collations(parser, expression);
		check_expression(expression, table);
	}
}

static void
check_expression(Node *expression, Oid table)
{
	ListCell *cell;

	foreach (cell, left_out_calls(expression, InvalidOid))
	{
		Node *id = left_out_id(lfirst(cell));
		Var *column = id ? column_in(id) : NULL;
		ColumnLayout has;

		if (column == NULL ||
			!column_layout(table, get_attname(table, column->varattno, true),
						   NULL, &has) ||
			layout_is_other(&has))
			left_out_refuse(lfirst_node(FuncExpr, cell)->funcid);
	}
}

/* The server will refuse a subquery in these places. */
static bool
has_call(Node *node, void *context)
{
	return node != NULL && !IsA(node, SubLink) &&
		   (IsA(node, FuncCall) ||
			raw_expression_tree_walker(node, has_call, NULL));
}

/*
 * A name that is no column is taken for the whole row, and left to the server.
 */
static Node *
column_of_table(ParseState *parser, ColumnRef *reference)
{
	Oid table = *(Oid *) parser->p_ref_hook_state;
	Node *name = llast(reference->fields);
	AttrNumber column =
		(AttrNumber) (IsA(name, String) ? get_attnum(table, strVal(name))
										: InvalidAttrNumber);
	Oid type;
	int32 modifier;
	Oid collation;

	if (column == InvalidAttrNumber)
		return OidIsValid(table)
				   ? (Node *) makeVar(1, 0, get_rel_type_id(table), -1,
									  InvalidOid, 0)
				   : NULL;
	get_atttypetypmodcoll(table, column, &type, &modifier, &collation);
	return (Node *) makeVar(1, column, type, modifier, collation, 0);
}
