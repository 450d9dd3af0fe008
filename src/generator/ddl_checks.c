/*
 * ddl_checks.c
 *		Refuses DDL that would give a table wrong ids.
 *
 * One check is for a default that changes a column's layout, and one for a
 * rewrite that draws ids for the copies of a Citus table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "common/restoring.h"
#include "catalog/citus.h"
#include "catalog/column_layout.h"
#include "catalog/layout_type.h"
#include "generator/ddl_checks.h"
#include "generator/nextval.h"

static object_access_hook_type previous_hook;

/* The session's latest id at the time when it last created a relation. */
static int64 id_before_rewrite = -1;

static void notice_object(ObjectAccessType access, Oid catalog, Oid object,
						  int column, void *arg);
static void check_default(Oid object, int column);
static void check_rewrite(Oid table);

void
ddl_checks_init(void)
{
	previous_hook = object_access_hook;
	object_access_hook = notice_object;
}

/*
 * A rewrite creates a relation, fills it, and then alters the table.  So an id
 * that is drawn between those two events is for its rows.
 */
static void
notice_object(ObjectAccessType access, Oid catalog, Oid object, int column,
			  void *arg)
{
	if (previous_hook)
		previous_hook(access, catalog, object, column, arg);
	if (access == OAT_POST_CREATE && catalog == RelationRelationId)
		id_before_rewrite = nextval_latest();
	else if (access == OAT_POST_ALTER && catalog == RelationRelationId &&
			 id_before_rewrite != nextval_latest())
		check_rewrite(object);
	else if ((access == OAT_POST_CREATE && catalog == AttrDefaultRelationId) ||
			 (access == OAT_POST_ALTER && catalog == TypeRelationId))
		check_default(object, column);
}

/* The object is a table whose column has got a default, or else a type. */
static void
check_default(Oid object, int column)
{
	HeapTuple row = NULL;
	char *name = NULL;
	ColumnLayout new;
	ColumnLayout old;
	CommandId command;
	char *target;

	if (!ActiveSnapshotSet() || is_restoring() ||
		(ActivePortal && ActivePortal->commandTag == CMDTAG_CREATE_TABLE) ||
		(column > 0 &&
		 (row = SearchSysCacheCopyAttNum(object, (int16) column)) == NULL))
		return;
	new = row ? column_default_layout(SnapshotSelf,
									  (Form_pg_attribute) GETSTRUCT(row))
			  : domain_default_layout(SnapshotSelf, object);
	if (new.evidence != LAYOUT_KNOWN)
		return;

	/* This snapshot sees all that is there now, except the statement's work. */
	command = GetActiveSnapshot()->curcid;
	PushCopiedSnapshot(GetLatestSnapshot());
	GetActiveSnapshot()->curcid = command;
	name = row ? get_attname(object, (AttrNumber) column, false) : NULL;
	old = row ? column_layout(GetActiveSnapshot(), object, name)
			  : domain_default_layout(GetActiveSnapshot(), object);
	PopActiveSnapshot();
	if (old.evidence != LAYOUT_KNOWN || layout_equal(&old.layout, &new.layout))
		return;

	target =
		DatumGetCString(DirectFunctionCall1(row ? regclassout : regtypeout,
											ObjectIdGetDatum(object)));
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot give %s a default of layout \"%s\", since it has layout \"%s\"",
				   row ? psprintf("column %s.%s", target,
								  quote_identifier(name))
					   : psprintf("domain %s", target),
				   layout_to_text(&new.layout), layout_to_text(&old.layout)),
			errdetail("Its ids would read as other times, and new ones could sort before them or repeat them."),
			row ? errhint("If you mean it, first run \"ALTER TABLE %s ALTER %s DROP DEFAULT;\", or drop the key, parent or domain's default that gives it its layout.",
						  target, quote_identifier(name))
				: errhint("If you mean it, first run \"ALTER DOMAIN %s DROP DEFAULT;\".",
						  target));
}

/* The server's pg_temp_OID table shows that this is a rewrite. */
static void
check_rewrite(Oid table)
{
	Oid whole;

	if (citus_is_installed() &&
		OidIsValid(get_relname_relid(psprintf("pg_temp_%u", table),
									 get_rel_namespace(table))) &&
		(whole = citus_replicated_table(table)) != InvalidOid)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot draw snowflake ids for the rows of table \"%s\", since Citus keeps copies of it",
					   get_rel_name(whole)),
				errdetail("Each copy would give the same row another id."),
				errhint("Alter the table without drawing ids, as by adding a column first and its default afterwards. Then give the old rows ids that you draw beforehand."));
}
