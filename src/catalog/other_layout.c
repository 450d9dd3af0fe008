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
static bool has_plans;	 /* may any of them still be valid? */
static uint64 relied_at; /* "changes", when this transaction made its first */

static void notice_change(Datum arg, int cache, uint32 hash);
static bool search_users(Snapshot as_of, Oid catalog, Oid object, Oid type,
						 OtherLayout *found);
static bool default_is_other(Snapshot as_of, Oid oid, OtherLayout *found);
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
	has_plans = true;
	relied_at = relied_at ? relied_at : changes;
}

/*
 * A change may have come while a plan was being made, and was not cached yet.
 */
void
other_layout_end_transaction(void)
{
	bool is_stale = relied_at != 0 && relied_at != changes;

	relied_at = 0;
	if (unlikely(is_stale))
		CallSyscacheCallbacks(PROCOID, relied_on.hashValue);
}

static void
notice_change(Datum arg, int cache, uint32 hash)
{
	changes++;
	if (!has_plans)
		return;
	has_plans = false;
	CallSyscacheCallbacks(PROCOID, relied_on.hashValue);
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

		if (user->classid == AttrDefaultRelationId &&
			default_is_other(as_of, user->objid, found))
			return true;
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

/*
 * Thousands of defaults may spell out 'standard', and we search again after
 * any DDL.  So we remember those: a default that is changed gets a new OID.
 */
static bool
default_is_other(Snapshot as_of, Oid oid, OtherLayout *found)
{
	static HTAB *standard;
	Form_pg_attrdef holder;
	Node *call;
	Const *layout;
	List *rows;

	if (standard == NULL)
		standard = hash_create("snowflake standard defaults", 16,
							   &(HASHCTL){.keysize = sizeof(Oid),
										  .entrysize = sizeof(Oid)},
							   HASH_ELEM | HASH_BLOBS);
	if (hash_search(standard, &oid, HASH_FIND, NULL) != NULL ||
		(rows = catalog_rows(as_of, AttrDefaultOidIndexId, oid, InvalidOid)) ==
			NIL)
		return false;

	call = without_casts(catalog_tree(linitial(rows), Anum_pg_attrdef_adbin));
	layout = is_call_of(call, "snowflake_nextval")
				 ? (Const *) call_argument((FuncExpr *) call, 0)
				 : NULL;
	if (layout != NULL && IsA(layout, Const) && !layout->constisnull &&
		layout_equal((const Layout *) DatumGetPointer(layout->constvalue),
					 &layout_presets[0].layout))
	{
		hash_search(standard, &oid, HASH_ENTER, NULL);
		return false;
	}
	holder = (Form_pg_attrdef) GETSTRUCT((HeapTuple) linitial(rows));
	return is_other(as_of, holder->adrelid, holder->adnum, found);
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
