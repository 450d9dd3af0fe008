/*
 * stored_calls.c
 *		Forgotten layouts in generated columns, indexes, keys and constraints.
 *
 * These are never part of a planned query, yet a generated column would store
 * the wrong time for a later DELETE to act on.  So we note the tables whose
 * definition a transaction changes, and warn when it commits.  By then their
 * defaults and foreign keys are in place, in whichever order they were made.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/index.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "common/result_row.h"
#include "common/warn_once.h"
#include "planner/decoder_support.h"
#include "planner/forgotten_layout.h"
#include "planner/stored_calls.h"
#include "planner/table_expressions.h"

PG_FUNCTION_INFO_V1(snowflake_internal_forgotten);

static object_access_hook_type previous_hook;

/* Tables, indexes and constraints, in the transaction's memory. */
static List *changed;

static void notice_object(ObjectAccessType access, Oid catalog, Oid object,
						  int column, void *arg);
static Oid table_of(Oid object);
static List *forgotten_in_table(Oid table);

void
stored_calls_init(void)
{
	previous_hook = object_access_hook;
	object_access_hook = notice_object;
}

/* For snowflake_check(). */
Datum
snowflake_internal_forgotten(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, forgotten_in_table(PG_GETARG_OID(0)))
	{
		Forgotten *call = lfirst(cell);
		Datum values[] = {CStringGetTextDatum(call->message),
						  CStringGetTextDatum(call->hint)};
		bool nulls[lengthof(values)] = {0};

		result_add_row(fcinfo, values, nulls);
	}
	return (Datum) 0;
}

/* The server plans a new expression, to see that it is immutable. */
static void
notice_object(ObjectAccessType access, Oid catalog, Oid object, int column,
			  void *arg)
{
	if (previous_hook)
		previous_hook(access, catalog, object, column, arg);

	/* For a default, the object is its table. */
	if (access == OAT_POST_CREATE &&
		(catalog == AttrDefaultRelationId || catalog == ConstraintRelationId ||
		 (catalog == RelationRelationId && statement_uses_decoder())) &&
		(changed == NIL || llast_oid(changed) != object))
	{
		MemoryContext previous = MemoryContextSwitchTo(TopTransactionContext);

		changed = lappend_oid(changed, object);
		MemoryContextSwitchTo(previous);
	}
}

void
stored_calls_end_transaction(bool is_committing)
{
	List *objects = changed;
	ListCell *object;
	ListCell *cell;

	changed = NIL;
	if (objects == NIL || !is_committing)
		return;

	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (object, objects)
	{
		foreach (cell, forgotten_in_table(table_of(lfirst_oid(object))))
		{
			Forgotten *call = lfirst(cell);

			warn_once(ERRCODE_INVALID_PARAMETER_VALUE, call->message,
					  call->detail, call->hint);
		}
	}
	PopActiveSnapshot();
}

static Oid
table_of(Oid object)
{
	HeapTuple row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(object));
	Oid table = row ? ((Form_pg_constraint) GETSTRUCT(row))->conrelid
					: IndexGetRelation(object, true);

	return OidIsValid(table) ? table : object;
}

/* Passes over a table that is gone, or that someone else is altering. */
static List *
forgotten_in_table(Oid table)
{
	RangeTblEntry entry = {.type = T_RangeTblEntry,
						   .rtekind = RTE_RELATION,
						   .relid = table};
	Query query = {.type = T_Query, .rtable = list_make1(&entry)};
	Relation relation;
	List *expressions = NIL;

	if (!ConditionalLockRelationOid(table, AccessShareLock))
		return NIL;
	if ((relation = try_relation_open(table, NoLock)) != NULL)
	{
		expressions =
			table_expressions(relation, WITH_CHECKS | WITH_GENERATED);
		relation_close(relation, NoLock);
	}
	UnlockRelationOid(table, AccessShareLock);
	return expressions
			   ? forgotten_layouts(&(Scope){&query}, (Node *) expressions)
			   : NIL;
}
