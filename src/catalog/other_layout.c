/*
 * other_layout.c
 *		Does any column of this database have another layout than 'standard'?
 *
 * A default that spells a layout depends on the type snowflake_layout, or on a
 * function that returns it.  A bare call of the generator does neither.  So
 * pg_depend gives the answer, however many tables have the usual default.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/planmain.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/catalog_rows.h"
#include "catalog/other_layout.h"
#include "catalog/our_function.h"

static uint64 changes = 1;

/* Cached plans that rely on there being none depend on this function. */
static PlanInvalItem relied_on;

static void notice_change(Datum arg, int cache, uint32 hash);
static bool search_users(Snapshot as_of, Oid catalog, Oid object, Oid type,
						 OtherLayout *found);
static bool is_other(Snapshot as_of, Oid table, AttrNumber column,
					 OtherLayout *found);

/*
 * A new default changes a column or a domain, or the function that it calls.
 */
void
other_layout_init(void)
{
	CacheRegisterSyscacheCallback(ATTNUM, notice_change, 0);
	CacheRegisterSyscacheCallback(TYPEOID, notice_change, 0);
	CacheRegisterSyscacheCallback(PROCOID, notice_change, 0);
}

OtherLayout
other_layout_as_of(Snapshot as_of)
{
	Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
							   CStringGetDatum("snowflake_layout"),
							   ObjectIdGetDatum(our_schema(NULL)));
	OtherLayout found;

	if (!OidIsValid(type) ||
		!search_users(as_of, TypeRelationId, type, type, &found))
		found.table = InvalidOid;
	return found;
}

/* NULL if there is none now.  The result is good until the next call. */
const OtherLayout *
other_layout(void)
{
	static OtherLayout found;
	static uint64 found_at;

	/* A change that arrives while we search outdates the answer at once. */
	if (found_at != changes)
	{
		uint64 started_at = changes;

		found = other_layout_as_of(NULL);
		found_at = started_at;
	}
	return OidIsValid(found.table) ? &found : NULL;
}

/*
 * Have the plan made again if any column may have got another layout.  The
 * plan need not read any table, so we let it depend on a function of ours, and
 * then tell this backend's plan cache that the function has changed.  That
 * works even if the session that ran the DDL never loaded this library.
 */
void
other_layout_rely_on_none(PlannerInfo *root, Oid function)
{
	if (root->glob == NULL)
		return;
	record_plan_function_dependency(root, function);
	relied_on = *(PlanInvalItem *) llast(root->glob->invalItems);
}

static void
notice_change(Datum arg, int cache, uint32 hash)
{
	PlanInvalItem function = relied_on;

	changes++;
	relied_on.type = T_Invalid;
	if (function.type != T_Invalid)
		CallSyscacheCallbacks(PROCOID, function.hashValue);
}

/*
 * Searches what depends on the layout type, or on a domain or function that
 * uses it.
 */
static bool
search_users(Snapshot as_of, Oid catalog, Oid object, Oid type,
			 OtherLayout *found)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell,
			 catalog_rows(as_of, DependReferenceIndexId, catalog, object))
	{
		Form_pg_depend user =
			(Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));
		HeapTuple row = NULL;
		List *rows;

		if (user->classid == AttrDefaultRelationId &&
			(rows = catalog_rows(as_of, AttrDefaultOidIndexId, user->objid,
								 InvalidOid)) != NIL)
		{
			Form_pg_attrdef holder =
				(Form_pg_attrdef) GETSTRUCT((HeapTuple) linitial(rows));

			if (is_other(as_of, holder->adrelid, holder->adnum, found))
				return true;
		}
		if (user->classid == RelationRelationId &&
			is_other(as_of, user->objid, (AttrNumber) user->objsubid, found))
			return true;

		if (user->classid == ProcedureRelationId && catalog == TypeRelationId)
			row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(user->objid));
		if ((row != NULL ? ((Form_pg_proc) GETSTRUCT(row))->prorettype == type
						 : user->classid == TypeRelationId &&
							   get_typtype(user->objid) == TYPTYPE_DOMAIN) &&
			search_users(as_of, user->classid, user->objid, type, found))
			return true;
	}
	return false;
}

static bool
is_other(Snapshot as_of, Oid table, AttrNumber column, OtherLayout *found)
{
	char kind = (char) (column > 0 ? get_rel_relkind(table) : '\0');

	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE &&
		 kind != RELKIND_FOREIGN_TABLE) ||
		isOtherTempNamespace(get_rel_namespace(table)))
		return false;
	*found =
		(OtherLayout){table, column,
					  column_layout_in(&(LayoutSearch){.as_of = as_of}, table,
									   get_attname(table, column, true))};
	return layout_is_other(&found->has);
}
