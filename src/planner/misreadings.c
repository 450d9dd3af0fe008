/*
 * misreadings.c
 *		Finds what in a table's definition reads ids in the wrong layout.
 *
 * There are two kinds.  In an index, generated column, constraint, partition
 * key or trigger condition, a layout that is left out is always 'standard'.
 * And a query on a parent table reads its children's ids in the parent's
 * layout.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_trigger.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"

#include "common/result_row.h"
#include "catalog/catalog_rows.h"
#include "catalog/layout_type.h"
#include "planner/left_out.h"
#include "planner/misreadings.h"

PG_FUNCTION_INFO_V1(snowflake_internal_forgotten);

static List *check_expression(List *found, Oid table, Snapshot as_of,
							  Node *expression);
static List *check_parent(List *found, Oid table, Oid parent, Snapshot as_of);
static List *add(List *found, int sqlstate, char *message, char *hint);
static bool has_added_function(Node *node, void *context);
static bool is_added(Oid function, void *context);

/* For snowflake_check(). */
Datum
snowflake_internal_forgotten(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, other_layout() ? misreadings(PG_GETARG_OID(0), NULL) : NIL)
	{
		Misreading *call = lfirst(cell);
		Datum values[] = {CStringGetTextDatum(call->message),
						  CStringGetTextDatum(call->hint)};
		bool nulls[lengthof(values)] = {0};

		result_add_row(fcinfo, values, nulls);
	}
	return (Datum) 0;
}

/* A list of Misreading. */
List *
misreadings(Oid table, Snapshot as_of)
{
	static const struct
	{
		Oid index;
		AttrNumber field;
	} places[] = {{AttrDefaultIndexId, Anum_pg_attrdef_adbin},
				  {ConstraintRelidTypidNameIndexId, Anum_pg_constraint_conbin},
				  {IndexIndrelidIndexId, Anum_pg_index_indexprs},
				  {IndexIndrelidIndexId, Anum_pg_index_indpred},
				  {PartitionedRelidIndexId,
				   Anum_pg_partitioned_table_partexprs},
				  {TriggerRelidNameIndexId, Anum_pg_trigger_tgqual}};
	List *found = NIL;
	ListCell *row;
	ListCell *key;

	for (int i = 0; i < (int) lengthof(places) && OidIsValid(table); i++)
		foreach (row, catalog_rows(as_of, places[i].index, table, InvalidOid))
		{
			Node *tree = catalog_tree(lfirst(row), places[i].field);

			foreach (key, tree == NULL || IsA(tree, List) ? (List *) tree
														  : list_make1(tree))
				found = check_expression(found, table, as_of, lfirst(key));
		}
	foreach (row,
			 catalog_rows(as_of, InheritsRelidSeqnoIndexId, table, InvalidOid))
		found =
			check_parent(found, table,
						 ((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(row)))
							 ->inhparent,
						 as_of);
	return found;
}

/*
 * A call that builds an id may be compared with any column of its expression.
 */
static List *
check_expression(List *found, Oid table, Snapshot as_of, Node *expression)
{
	ListCell *cell;
	ListCell *var;

	if (!contain_var_clause(expression) ||
		!has_added_function(expression, NULL))
		return found;
	foreach (cell, left_out_calls(expression, table))
	{
		FuncExpr *call = lfirst(cell);

		foreach (var, pull_var_clause(left_out_id(call) ? left_out_id(call)
														: expression,
									  0))
		{
			OtherLayout column = {table, lfirst_node(Var, var)->varattno};

			column.has =
				column_layout_in(&(LayoutSearch){.as_of = as_of}, table,
								 get_attname(table, column.column, true));
			if (layout_is_other(&column.has))
				found =
					add(found, ERRCODE_INVALID_PARAMETER_VALUE,
						left_out_message(call->funcid, &column),
						psprintf("Write %s: in the definition of a table, a layout that is left out is always 'standard'.",
								 left_out_spelling(call->funcid,
												   column.has.evidence ==
														   LAYOUT_KNOWN
													   ? &column.has.layout
													   : NULL)));
		}
	}
	return found;
}

/* Only a default of its own can give a child another layout. */
static List *
check_parent(List *found, Oid table, Oid parent, Snapshot as_of)
{
	ListCell *cell;

	foreach (cell, catalog_rows(as_of, AttrDefaultIndexId, table, InvalidOid))
	{
		char *column =
			get_attname(table,
						((Form_pg_attrdef) GETSTRUCT((HeapTuple) lfirst(cell)))
							->adnum,
						true);
		ColumnLayout own =
			column_layout_in(&(LayoutSearch){.as_of = as_of}, table, column);
		ColumnLayout above =
			own.evidence == LAYOUT_KNOWN
				? column_layout_in(&(LayoutSearch){.as_of = as_of}, parent,
								   column)
				: own;

		if (above.evidence == LAYOUT_KNOWN &&
			!layout_equal(&own.layout, &above.layout))
			found =
				add(found, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					psprintf("column %s.%s has layout \"%s\", but in its parent table it has layout \"%s\"",
							 quote_identifier(get_rel_name(table)),
							 quote_identifier(column),
							 layout_to_text(&own.layout),
							 layout_to_text(&above.layout)),
					"Keep one layout to a table and its children, or drop the parent's default so that queries on it must name a layout.");
	}
	return found;
}

static List *
add(List *found, int sqlstate, char *message, char *hint)
{
	Misreading *wrong = palloc(sizeof(Misreading));

	*wrong = (Misreading){sqlstate, message, hint};
	return lappend(found, wrong);
}

/* Does it call any function that is not built in? */
static bool
has_added_function(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, is_added, NULL) ||
			expression_tree_walker(node, has_added_function, NULL));
}

static bool
is_added(Oid function, void *context)
{
	return function >= FirstUnpinnedObjectId;
}
