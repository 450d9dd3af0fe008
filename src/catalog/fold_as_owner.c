/*
 * fold_as_owner.c
 *		Evaluates a part of a table's definition, whoever is asking.
 *
 * The expression may call functions that the table's owner chose.  They must
 * not run with the rights of a superuser who only looks at the catalogs, and a
 * monitoring role may not be allowed to run them at all.  So they run as the
 * owner, under the restrictions of ANALYZE and with a search path that the
 * caller cannot choose, in a subtransaction that contains any error.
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
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "catalog/fold_as_owner.h"
#include "catalog/our_function.h"

static Const *evaluate_as_owner(Node *expression, Oid table);
static char *schema_name(Oid schema);
static void set_option(const char *name, const char *value);
static Const *evaluate_if_immutable(Node *expression);
static bool may_pass(int sqlstate);

/*
 * Returns NULL if the expression is not constant, or raises an error.  Its
 * functions find unqualified names in pg_catalog, the extension's schema and
 * the table's.
 */
Const *
fold_as_owner(Node *expression, Oid table)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	Const *volatile value = NULL;
	ErrorData *volatile error = NULL;

	if (IsA(expression, Const))
		return (Const *) expression;

	/* A parallel query cannot start a subtransaction, so an error ends it. */
	if (IsInParallelMode())
		return evaluate_as_owner(expression, table);

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		value = evaluate_as_owner(expression, table);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = resources;

	if (error != NULL && may_pass(error->sqlerrcode))
		ReThrowError(error);
	return value;
}

/* After an error, the rollback restores the user and the settings. */
static Const *
evaluate_as_owner(Node *expression, Oid table)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));
	Form_pg_class relation;
	int settings;
	Oid caller;
	int restrictions;
	Const *value;

	if (row == NULL)
		return NULL;
	relation = (Form_pg_class) GETSTRUCT(row);
	GetUserIdAndSecContext(&caller, &restrictions);
	SetUserIdAndSecContext(relation->relowner,
						   restrictions | SECURITY_RESTRICTED_OPERATION);
	settings = NewGUCNestLevel();
	set_option("search_path", psprintf("pg_catalog, %s, %s, pg_temp",
									   schema_name(our_schema(NULL)),
									   schema_name(relation->relnamespace)));
	set_option("client_min_messages", "error");

	value = evaluate_if_immutable(expression);

	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(caller, restrictions);
	return value;
}

/* As a number, if it has just been dropped. */
static char *
schema_name(Oid schema)
{
	return DatumGetCString(DirectFunctionCall1(regnamespaceout,
											   ObjectIdGetDatum(schema)));
}

static void
set_option(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
}

/* Folding alone would stop at a domain that has a constraint. */
static Const *
evaluate_if_immutable(Node *expression)
{
	Node *folded = (Node *) expression_planner((Expr *) expression);

	if (contain_mutable_functions(folded) || contain_var_clause(folded))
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
