/*
 * our_function.c
 *		Recognizes and builds calls of our functions in expression trees.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/our_function.h"

/* The planner asks about the same few functions for every query. */
static struct
{
	Oid function;
	char symbol[NAMEDATALEN];
} known[32];

static void forget_functions(Datum arg, int cache, uint32 hash);

void
our_function_init(void)
{
	CacheRegisterSyscacheCallback(PROCOID, forget_functions, 0);
}

/* An extension's schema, or InvalidOid.  "version" may be NULL. */
Oid
extension_schema(const char *name, char **version)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	Oid schema = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum(name));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1,
							  &key);
	if ((row = systable_getnext(scan)) != NULL)
		schema = ((Form_pg_extension) GETSTRUCT(row))->extnamespace;
	if (row != NULL && version != NULL)
		*version =
			TextDatumGetCString(heap_getattr(row, Anum_pg_extension_extversion,
											 RelationGetDescr(extensions),
											 &(bool){0}));
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return schema;
}

/*
 * Returns an empty string for a function that is not in this library.  The
 * result is good until the next call.
 */
const char *
our_function_symbol(Oid function)
{
	int place = (int) (function % lengthof(known));
	const char *symbol = "";
	HeapTuple row;

	/* Not FirstNormalObjectId: single-user mode hands out lower ones. */
	if (function < FirstUnpinnedObjectId)
		return symbol;
	if (known[place].function == function)
		return known[place].symbol;
	row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (row == NULL)
		return symbol;
	if (((Form_pg_proc) GETSTRUCT(row))->prolang == ClanguageId)
	{
		const char *library = function_text(row, Anum_pg_proc_probin);
		const char *slash = last_dir_separator(library);

		if (strcmp(slash ? slash + 1 : library, "snowflake") == 0)
			symbol = function_text(row, Anum_pg_proc_prosrc);
	}
	ReleaseSysCache(row);
	known[place].function = function;
	strlcpy(known[place].symbol, symbol, NAMEDATALEN);
	return symbol;
}

bool
is_call_of(const Node *node, const char *symbol)
{
	return node != NULL && IsA(node, FuncExpr) &&
		   strcmp(our_function_symbol(((const FuncExpr *) node)->funcid),
				  symbol) == 0;
}

/*
 * The argument for the parameter at this position, counted from 0, whether it
 * was given by position or by name.  NULL if it was left out.
 */
Node *
call_argument(const FuncExpr *call, int position)
{
	ListCell *cell;

	foreach (cell, call->args)
	{
		NamedArgExpr *named = lfirst(cell);

		if (!IsA(named, NamedArgExpr))
		{
			if (foreach_current_index(cell) == position)
				return lfirst(cell);
		}
		else if (named->argnumber == position)
			return (Node *) named->arg;
	}
	return NULL;
}

/* The layout must outlive the node. */
Const *
layout_constant(Oid type, const Layout *layout)
{
	return makeConst(type, -1, InvalidOid, sizeof(Layout),
					 PointerGetDatum(layout), false, false);
}

/*
 * Finds a function of ours, by its exact types, in the schema of another.
 * Returns InvalidOid if it was renamed, or the extension is yet to be updated.
 */
Oid
function_beside(Oid other, const char *name, const Oid *types, int count)
{
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
						CStringGetDatum(name),
						PointerGetDatum(buildoidvector(types, count)),
						ObjectIdGetDatum(get_func_namespace(other)));

	return *our_function_symbol(function) != '\0' ? function : InvalidOid;
}

/* The column of this query level that the argument is, or NULL. */
Var *
column_in(Node *argument)
{
	while (IsA(argument, RelabelType))
		argument = (Node *) ((RelabelType *) argument)->arg;
	return IsA(argument, Var) && ((Var *) argument)->varlevelsup == 0
			   ? (Var *) argument
			   : NULL;
}

Node *
without_casts(Node *node)
{
	while (node != NULL)
	{
		FuncExpr *call = (FuncExpr *) node;

		if (IsA(node, RelabelType))
			node = (Node *) ((RelabelType *) node)->arg;
		else if (IsA(node, CoerceToDomain))
			node = (Node *) ((CoerceToDomain *) node)->arg;
		else if (IsA(node, CoerceViaIO))
			node = (Node *) ((CoerceViaIO *) node)->arg;
		else if (IsA(node, FuncExpr) &&
				 (call->funcformat == COERCE_IMPLICIT_CAST ||
				  call->funcformat == COERCE_EXPLICIT_CAST))
			node = linitial(call->args);
		else
			break;
	}
	return node;
}

/* A field of a row of pg_proc, which the caller knows not to be null. */
char *
function_text(HeapTuple row, AttrNumber field)
{
	bool is_null;

	return TextDatumGetCString(SysCacheGetAttr(PROCOID, row, field, &is_null));
}

static void
forget_functions(Datum arg, int cache, uint32 hash)
{
	for (int i = 0; i < (int) lengthof(known); i++)
		known[i].function = InvalidOid;
}
