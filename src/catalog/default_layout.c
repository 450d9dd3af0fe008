/*
 * default_layout.c
 *		Reads the layout in the default of a column or a domain.
 *
 * Any role's query may ask about any role's table.  So we evaluate nothing,
 * and no default can make us raise an error.
 */
#include "postgres.h"

#include "catalog/pg_attrdef.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"
#include "regex/regex.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pure/layout_text.h"
#include "catalog/catalog_rows.h"
#include "catalog/default_layout.h"
#include "catalog/our_function.h"

/* The source of a function in SQL or PL/pgSQL that only returns a string. */
#define CONSTANT_SOURCE                                                       \
	"^\\s*(select|begin\\s+return)\\s*'[^'\\\\]*'(::[\\w.]+)?[\\s;]*(end[\\s;]*)?$"

static ColumnLayout read_default(List *rows, AttrNumber field);
static bool read_constant(Node *node, Oid type, Layout *layout);
static bool read_function(Oid function, Oid type, Layout *layout);

/* What the column's own default says, or else its domain's. */
ColumnLayout
column_default_layout(Snapshot as_of, Form_pg_attribute column)
{
	List *rows = NIL;

	if (column->atthasdef || as_of != NULL)
		rows = catalog_rows(as_of, AttrDefaultIndexId, column->attrelid,
							column->attnum);
	return rows != NIL ? read_default(rows, Anum_pg_attrdef_adbin)
					   : domain_default_layout(as_of, column->atttypid);
}

ColumnLayout
domain_default_layout(Snapshot as_of, Oid type)
{
	return read_default(get_typtype(type) == TYPTYPE_DOMAIN
							? catalog_rows(as_of, TypeOidIndexId, type,
										   InvalidOid)
							: NIL,
						Anum_pg_type_typdefaultbin);
}

/* The list has the catalog's row that holds the default, or is empty. */
static ColumnLayout
read_default(List *rows, AttrNumber field)
{
	ColumnLayout has = {LAYOUT_KNOWN, *STANDARD_LAYOUT};
	Node *call =
		rows ? without_casts(catalog_tree(linitial(rows), field)) : NULL;
	Node *layout;
	Const *shard;

	/* Every form of snowflake_next_id() has this symbol too. */
	if (!is_call_of(call, "snowflake_nextval"))
		return (ColumnLayout){LAYOUT_NONE};
	layout = call_argument((FuncExpr *) call, 0);
	if (layout != NULL)
	{
		Node *inner = without_casts(layout);
		bool is_call =
			IsA(inner, FuncExpr) && ((FuncExpr *) inner)->args == NIL;

		if (is_call ? !read_function(((FuncExpr *) inner)->funcid,
									 exprType(layout), &has.layout)
					: !read_constant(inner, exprType(layout), &has.layout))
			return (ColumnLayout){LAYOUT_UNCLEAR};
	}
	shard = (Const *) call_argument((FuncExpr *) call, 1);
	has.has_shard = shard != NULL && IsA(shard, Const) && !shard->constisnull;
	has.shard = has.has_shard ? DatumGetInt32(shard->constvalue) : 0;
	return has;
}

/* Reads a constant that is text, or has "type", which is snowflake_layout. */
static bool
read_constant(Node *node, Oid type, Layout *layout)
{
	Const *value = (Const *) node;

	if (node == NULL || !IsA(node, Const) || value->constisnull)
		return false;
	if (value->consttype == TEXTOID)
		return layout_parse(TextDatumGetCString(value->constvalue), layout,
							&(Cause){0});
	if (value->consttype == type)
		memcpy(layout, DatumGetPointer(value->constvalue), sizeof(Layout));
	return value->consttype == type;
}

/* Reads the body of a function, if that is a constant. */
static bool
read_function(Oid function, Oid type, Layout *layout)
{
	HeapTuple row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	Node *body = row ? catalog_tree(row, Anum_pg_proc_prosqlbody) : NULL;
	char *source;

	if (row == NULL)
		return false;

	/* BEGIN ATOMIC stores a list in a list, and RETURN stores one query. */
	while (body != NULL && IsA(body, List))
		body = llast((List *) body);
	if (body != NULL)
	{
		Query *query = (Query *) body;

		return query->commandType == CMD_SELECT && query->targetList != NIL &&
			   read_constant(without_casts((Node *)
											   linitial_node(TargetEntry,
															 query->targetList)
												   ->expr),
							 type, layout);
	}

	source = function_text(row, Anum_pg_proc_prosrc);
	if (!RE_compile_and_execute(cstring_to_text(CONSTANT_SOURCE), source,
								(int) strlen(source), REG_ADVANCED | REG_ICASE,
								C_COLLATION_OID, 0, NULL))
		return false;
	*strrchr(source, '\'') = '\0';
	return layout_parse(strchr(source, '\'') + 1, layout, &(Cause){0});
}
