/*
 * fold_as_owner.c
 *		Evaluates a part of a table's definition, whoever is asking.
 *
 * The expression may call functions that the table's owner chose.  They must
 * not run with the rights of a superuser who only looks at the catalogs, and a
 * monitoring role may not be allowed to run them at all.  So they run as the
 * owner, under the restrictions of ANALYZE and with a search path that the
 * caller cannot choose, in a subtransaction that is always rolled back.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "common/fold_as_owner.h"

static void become_owner(Oid table, Oid schema);
static void set_option(const char *name, const char *value);
static Const *evaluate_if_immutable(Node *expression);
static bool may_pass(int sqlstate);

/*
 * Returns NULL if the expression is not immutable, or raises an error.  Its
 * functions find unqualified names in pg_catalog and in the given schema.
 */
Const *
fold_as_owner(Node *expression, Oid table, Oid schema)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	Const *volatile value = NULL;
	ErrorData *volatile error = NULL;

	if (IsA(expression, Const))
		return (Const *) expression;

	/* A parallel query cannot start a subtransaction. */
	if (IsInParallelMode())
		return NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		become_owner(table, schema);
		value = evaluate_if_immutable(expression);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	/* This also restores the user and the settings. */
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = resources;

	if (error != NULL && may_pass(error->sqlerrcode))
		ReThrowError(error);
	return value;
}

static void
become_owner(Oid table, Oid schema)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	const char *name = get_namespace_name(schema);
	Oid caller;
	int restrictions;

	if (row == NULL || name == NULL)
		elog(ERROR, "relation %u was concurrently dropped", table);
	GetUserIdAndSecContext(&caller, &restrictions);
	SetUserIdAndSecContext(((Form_pg_class) GETSTRUCT(row))->relowner,
						   restrictions | SECURITY_RESTRICTED_OPERATION);
	ReleaseSysCache(row);

	set_option("search_path",
			   psprintf("pg_catalog, %s, pg_temp", quote_identifier(name)));
	set_option("client_min_messages", "error");
}

static void
set_option(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_LOCAL, true, 0, false);
}

/* Folding alone would stop at a domain that has a constraint. */
static Const *
evaluate_if_immutable(Node *expression)
{
	Node *folded = (Node *) expression_planner((Expr *) expression);

	if (contain_mutable_functions(folded))
		return NULL;
	return (Const *) evaluate_expr((Expr *) folded, exprType(folded), -1,
								   InvalidOid);
}

/* A cancellation or a shortage says nothing about the expression. */
static bool
may_pass(int sqlstate)
{
	int category = ERRCODE_TO_CATEGORY(sqlstate);

	return category == ERRCODE_OPERATOR_INTERVENTION ||
		   category == ERRCODE_INSUFFICIENT_RESOURCES ||
		   category == ERRCODE_TRANSACTION_ROLLBACK ||
		   sqlstate == ERRCODE_LOCK_NOT_AVAILABLE;
}
