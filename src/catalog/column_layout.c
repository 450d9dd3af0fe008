/*
 * column_layout.c
 *		Decides which layout a column's ids have.
 *
 * The first of these that gives a layout counts:
 *
 * 1. The column's default, or else its domain's, if that is a call of the
 *    generator with a layout that folds to a constant.
 * 2. The columns that it inherits, as a partition or a child.
 * 3. The columns that it refers to by foreign key.
 *
 * If the defaults that are reached in this way disagree, it has no layout.
 *
 * We read the catalogs and never open a table, so we need no privilege and
 * wait for no table's lock.  In return, anything may be dropped as we look.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/planmain.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/column_layout.h"
#include "catalog/fold_as_owner.h"
#include "catalog/our_function.h"

typedef struct Search
{
	PlannerInfo *root;
	List *visited; /* of Visit, since foreign keys can form cycles */
	int defaults;  /* how many have given a layout */
	bool disagree;
	ColumnLayout *result;
} Search;

typedef struct Visit
{
	Oid table;
	AttrNumber column;
} Visit;

/*
 * Columns that were found to have the usual default, the generator without
 * arguments.  This spares most plans a scan of pg_attrdef.
 */
static Visit usual_columns[64];

static void forget_table(Datum arg, Oid table);
static void visit(Search *search, Oid table, const char *name,
				  bool by_foreign_key);
static bool is_first_visit(Search *search, Form_pg_attribute column);
static Node *default_of(Search *search, Form_pg_attribute column);
static bool generator_call(Search *search, Form_pg_attribute column,
						   FuncExpr *call);
static void read_default(Search *search, Form_pg_attribute column,
						 bool by_foreign_key);
static Const *constant_argument(Search *search, Oid table, FuncExpr *call,
								int position);
static void visit_parents(Search *search, Form_pg_attribute column,
						  bool by_foreign_key);
static void visit_referenced(Search *search, Form_pg_attribute column);
static List *rows_about(Oid table, Oid catalog, Oid index, AttrNumber field);

void
column_layout_init(void)
{
	CacheRegisterRelcacheCallback(forget_table, 0);
}

/*
 * Returns false if the column has no layout, or does not exist.  If "root" is
 * given, its plan is made to depend on all that the answer depends on.
 */
bool
column_layout(Oid table, const char *column, PlannerInfo *root,
			  ColumnLayout *result)
{
	Search search = {.root = root, .result = result};

	visit(&search, table, column, false);
	return search.defaults > 0 && !search.disagree;
}

static void
forget_table(Datum arg, Oid table)
{
	if (OidIsValid(table))
		usual_columns[table % lengthof(usual_columns)].table = InvalidOid;
	else
		memset(usual_columns, 0, sizeof(usual_columns));
}

static void
visit(Search *search, Oid table, const char *name, bool by_foreign_key)
{
	HeapTuple row = name ? SearchSysCacheCopyAttName(table, name) : NULL;
	int before = search->defaults;
	Form_pg_attribute column;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (row == NULL)
		return;
	column = (Form_pg_attribute) GETSTRUCT(row);
	if (!is_first_visit(search, column))
		return;
	if (search->root != NULL)
		search->root->glob->relationOids =
			lappend_oid(search->root->glob->relationOids, table);

	read_default(search, column, by_foreign_key);
	if (search->defaults == before && column->attinhcount > 0)
		visit_parents(search, column, by_foreign_key);
	if (search->defaults == before)
		visit_referenced(search, column);
}

static bool
is_first_visit(Search *search, Form_pg_attribute column)
{
	Visit *visit;
	ListCell *cell;

	foreach (cell, search->visited)
	{
		visit = lfirst(cell);
		if (visit->table == column->attrelid &&
			visit->column == column->attnum)
			return false;
	}
	visit = palloc(sizeof(Visit));
	*visit = (Visit){column->attrelid, column->attnum};
	search->visited = lappend(search->visited, visit);
	return true;
}

/* What an INSERT would use, or NULL. */
static Node *
default_of(Search *search, Form_pg_attribute column)
{
	Relation catalog;
	Node *expression = NULL;
	ListCell *cell;

	if (!column->atthasdef)
	{
		if (get_typtype(column->atttypid) != TYPTYPE_DOMAIN)
			return NULL;
		if (search->root != NULL)
			record_plan_type_dependency(search->root, column->atttypid);
		return get_typdefault(column->atttypid);
	}

	catalog = table_open(AttrDefaultRelationId, AccessShareLock);
	foreach (cell, rows_about(column->attrelid, AttrDefaultRelationId,
							  AttrDefaultIndexId, Anum_pg_attrdef_adrelid))
	{
		HeapTuple row = lfirst(cell);
		bool is_null;
		Datum tree = heap_getattr(row, Anum_pg_attrdef_adbin,
								  RelationGetDescr(catalog), &is_null);

		if (((Form_pg_attrdef) GETSTRUCT(row))->adnum == column->attnum)
			expression = stringToNode(TextDatumGetCString(tree));
	}
	table_close(catalog, AccessShareLock);
	return expression;
}

/* Returns false unless the default is a call of the generator. */
static bool
generator_call(Search *search, Form_pg_attribute column, FuncExpr *call)
{
	Visit *usual = &usual_columns[column->attrelid % lengthof(usual_columns)];
	Node *expression;

	*call = (FuncExpr){.args = NIL};
	if (usual->table == column->attrelid && usual->column == column->attnum)
		return true;

	/* The table goes in first, so that a change while we read takes it out. */
	*usual = (Visit){column->attrelid, InvalidAttrNumber};
	expression = without_casts(default_of(search, column));

	/* Every form of snowflake_next_id() has this symbol too. */
	if (!is_call_of(expression, "snowflake_nextval"))
		return false;
	*call = *(FuncExpr *) expression;
	if (column->atthasdef && call->args == NIL)
		usual->column = column->attnum;
	return true;
}

static void
read_default(Search *search, Form_pg_attribute column, bool by_foreign_key)
{
	ColumnLayout found = {.layout = layout_presets[0].layout,
						  .by_foreign_key = by_foreign_key};
	ColumnLayout *result = search->result;
	FuncExpr call;
	Const *value;

	if (!generator_call(search, column, &call))
		return;
	if (call_argument(&call, 0) != NULL)
	{
		value = constant_argument(search, column->attrelid, &call, 0);
		if (value == NULL)
			return;
		memcpy(&found.layout, DatumGetPointer(value->constvalue),
			   sizeof(Layout));
	}
	value = constant_argument(search, column->attrelid, &call, 1);
	found.has_shard = value != NULL;
	found.shard = value ? DatumGetInt32(value->constvalue) : 0;

	if (search->defaults++ == 0)
		*result = found;
	if (memcmp(&result->layout, &found.layout, sizeof(Layout)) != 0)
		search->disagree = true;
	if (!found.has_shard || found.shard != result->shard)
		result->has_shard = false;
}

/* NULL if the argument is left out, is not constant, or is null. */
static Const *
constant_argument(Search *search, Oid table, FuncExpr *call, int position)
{
	Node *argument = call_argument(call, position);
	Const *value;

	if (argument == NULL)
		return NULL;
	if (search->root != NULL)
		extract_query_dependencies_walker(argument, search->root);
	value = fold_as_owner(argument, table, get_func_namespace(call->funcid));
	return value != NULL && !value->constisnull ? value : NULL;
}

static void
visit_parents(Search *search, Form_pg_attribute column, bool by_foreign_key)
{
	ListCell *cell;

	foreach (cell,
			 rows_about(column->attrelid, InheritsRelationId,
						InheritsRelidSeqnoIndexId, Anum_pg_inherits_inhrelid))
	{
		HeapTuple row = lfirst(cell);

		visit(search, ((Form_pg_inherits) GETSTRUCT(row))->inhparent,
			  NameStr(column->attname), by_foreign_key);
	}
}

static void
visit_referenced(Search *search, Form_pg_attribute column)
{
	ListCell *cell;

	foreach (cell, rows_about(column->attrelid, ConstraintRelationId,
							  ConstraintRelidTypidNameIndexId,
							  Anum_pg_constraint_conrelid))
	{
		HeapTuple row = lfirst(cell);
		Form_pg_constraint key = (Form_pg_constraint) GETSTRUCT(row);
		AttrNumber from[INDEX_MAX_KEYS];
		AttrNumber to[INDEX_MAX_KEYS];
		int count;

		/* The copies of a key that are made for partitions add nothing. */
		if (key->contype != CONSTRAINT_FOREIGN || OidIsValid(key->conparentid))
			continue;
		DeconstructFkConstraintRow(row, &count, from, to, NULL, NULL, NULL,
								   NULL, NULL);
		for (int i = 0; i < count; i++)
			if (from[i] == column->attnum)
				visit(search, key->confrelid,
					  get_attname(key->confrelid, to[i], true), true);
	}
}

/* Copies of a catalog's rows whose indexed field is this table. */
static List *
rows_about(Oid table, Oid catalog, Oid index, AttrNumber field)
{
	Relation relation = table_open(catalog, AccessShareLock);
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, field, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(relation, index, true, NULL, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return rows;
}
