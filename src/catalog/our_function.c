/*
 * our_function.c
 *		Recognizes and builds calls of our functions in expression trees.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/our_function.h"

static char *text_field(HeapTuple row, AttrNumber field);

/* Returns an empty string for a function that is not in this library. */
const char *
our_function_symbol(Oid function)
{
	const char *symbol = "";
	HeapTuple row;

	/* Not FirstNormalObjectId: single-user mode hands out lower ones. */
	if (function < FirstUnpinnedObjectId)
		return symbol;
	row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (row == NULL)
		return symbol;
	if (((Form_pg_proc) GETSTRUCT(row))->prolang == ClanguageId)
	{
		const char *library = text_field(row, Anum_pg_proc_probin);
		const char *slash = last_dir_separator(library);

		if (strcmp(slash ? slash + 1 : library, "snowflake") == 0)
			symbol = text_field(row, Anum_pg_proc_prosrc);
	}
	ReleaseSysCache(row);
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

/* A C function has both of the fields that we read. */
static char *
text_field(HeapTuple row, AttrNumber field)
{
	bool is_null;

	return TextDatumGetCString(SysCacheGetAttr(PROCOID, row, field, &is_null));
}
