/*
 * ddl_checks.c
 *		Refuses DDL that would have ids read in the wrong layout.
 *
 * We look when the statement has run, since only then are its defaults, keys
 * and expressions all in place.  Only what it has made worse counts, so a
 * table that came from a dump with such a fault can still be altered.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "common/restoring.h"
#include "catalog/catalog_rows.h"
#include "catalog/citus.h"
#include "catalog/layout_type.h"
#include "catalog/other_layout.h"
#include "catalog/our_function.h"
#include "planner/ddl_checks.h"
#include "planner/misreadings.h"

static Snapshot begin_check(CommandId first_command);
static RangeVar *relation_of(const Node *statement);
static void check_domain(Oid domain, Snapshot before);
static void check_commands(Oid table, List *commands, Snapshot before);
static void check_replicas(Oid table, const char *column, Snapshot before);
static void check_default(Oid table, const char *column, Snapshot before);
static void check_definition(Oid table, Snapshot before);
static bool has_other_layout(Oid table);
static void announce(Snapshot before);

bool
ddl_is_checked(const Node *statement)
{
	return relation_of(statement) != NULL ||
		   (IsA(statement, AlterDomainStmt) &&
			((const AlterDomainStmt *) statement)->def != NULL);
}

/* "first_command" is the statement's first in this transaction. */
void
ddl_check_result(const Node *statement, CommandId first_command)
{
	Snapshot before = begin_check(first_command);
	RangeVar *name = relation_of(statement);
	Oid table = InvalidOid;

	if (before == NULL)
		return;
	if (name == NULL)
		check_domain(typenameTypeId(NULL,
									makeTypeNameFromNameList(((const AlterDomainStmt
																   *) statement)
																 ->typeName)),
					 before);
	else if (IsA(statement, CreateStmt) ||
			 IsA(statement, CreateForeignTableStmt))
		table = get_relname_relid(name->relname,
								  RangeVarGetCreationNamespace(name));
	else
		table = RangeVarGetRelid(name, NoLock, true);

	if (OidIsValid(table))
	{
		if (IsA(statement, AlterTableStmt))
			check_commands(table, ((const AlterTableStmt *) statement)->cmds,
						   before);
		check_definition(table, before);
		if (has_other_layout(table))
			announce(before);
	}
	PopActiveSnapshot();
}

/* The same, for a statement that is still at work on this table. */
void
ddl_check_table(Oid table, CommandId first_command)
{
	Snapshot before = begin_check(first_command);

	if (before == NULL)
		return;
	check_definition(table, before);
	PopActiveSnapshot();
}

/*
 * Refuses a rewrite that drew ids for one copy of a Citus table.  The caller
 * has seen that ids were drawn, and the server's pg_temp_OID table shows that
 * this is a rewrite.  That finds what check_replicas() cannot see: a USING
 * clause, or a default that calls the generator indirectly.
 */
void
ddl_check_rewrite(Oid table)
{
	Oid whole;

	if (citus_is_installed() &&
		OidIsValid(get_relname_relid(psprintf("pg_temp_%u", table),
									 get_rel_namespace(table))) &&
		citus_replicates(whole = citus_table_of_shard(table)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot draw snowflake ids for the rows of table \"%s\", since Citus keeps copies of it",
					   get_rel_name(whole)),
				errdetail("Each copy would give the same row another id."),
				errhint("Alter the table without drawing ids, and then give the old rows ids that you draw beforehand."));
}

/*
 * Pushes and returns a snapshot that sees all that is there now, except the
 * statement's work.  Returns NULL if there is nothing to check.
 */
static Snapshot
begin_check(CommandId first_command)
{
	if (is_restoring() || !OidIsValid(our_schema(NULL)))
		return NULL;
	CommandCounterIncrement();
	PushCopiedSnapshot(GetLatestSnapshot());
	GetActiveSnapshot()->curcid = first_command;
	return GetActiveSnapshot();
}

static RangeVar *
relation_of(const Node *statement)
{
	switch (nodeTag(statement))
	{
		case T_CreateStmt:
		case T_CreateForeignTableStmt:
			return ((const CreateStmt *) statement)->relation;
		case T_AlterTableStmt:
			return ((const AlterTableStmt *) statement)->relation;
		case T_IndexStmt:
			return ((const IndexStmt *) statement)->relation;
		case T_CreateTrigStmt:
			return ((const CreateTrigStmt *) statement)->relation;
		default:
			return NULL;
	}
}

/*
 * A domain's default gives its layout to the columns that have none of their
 * own.
 */
static void
check_domain(Oid domain, Snapshot before)
{
	ListCell *cell;

	foreach (cell, catalog_rows(NULL, DependReferenceIndexId, TypeRelationId,
								domain))
	{
		Form_pg_depend user =
			(Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));

		if (user->classid != RelationRelationId || user->objsubid <= 0)
			continue;
		check_default(user->objid,
					  get_attname(user->objid, (AttrNumber) user->objsubid,
								  true),
					  before);
		check_definition(user->objid, before);
	}
}

/*
 * A new default, or a new parent, gives a layout to the tables below as well.
 */
static void
check_commands(Oid table, List *commands, Snapshot before)
{
	/* The columns that the statement adds, or strips of their default. */
	List *fresh = NIL;
	ListCell *cell;
	ListCell *child;

	foreach (cell, commands)
	{
		AlterTableCmd *command = lfirst(cell);
		Oid top = InvalidOid;

		if (command->subtype == AT_AddColumn && citus_replicates(table))
			check_replicas(table, castNode(ColumnDef, command->def)->colname,
						   before);
		if (command->subtype == AT_AddColumn)
			fresh =
				lappend(fresh,
						makeString(castNode(ColumnDef, command->def)->colname));
		else if (command->subtype == AT_ColumnDefault && command->def == NULL)
			fresh = lappend(fresh, makeString(command->name));
		else if (command->subtype == AT_ColumnDefault)
			top = table;
		else if (command->subtype == AT_AttachPartition)
			top = RangeVarGetRelid(castNode(PartitionCmd, command->def)->name,
								   NoLock, true);

		foreach (child, OidIsValid(top)
							? find_all_inheritors(top, NoLock, NULL)
							: NIL)
		{
			if (command->subtype == AT_ColumnDefault &&
				!list_member(fresh, makeString(command->name)))
				check_default(lfirst_oid(child), command->name, before);
			if (lfirst_oid(child) != table)
				check_definition(lfirst_oid(child), before);
		}
	}
}

/* Citus adds a column to each copy of a table, and each would draw its own
 * ids. */
static void
check_replicas(Oid table, const char *column, Snapshot before)
{
	HeapTuple row = SearchSysCacheCopyAttName(table, column);
	Form_pg_attribute added = row ? (Form_pg_attribute) GETSTRUCT(row) : NULL;

	if (added != NULL &&
		column_default_layout(&(LayoutSearch){0}, added).evidence !=
			LAYOUT_NONE &&
		catalog_rows(before, AttributeRelidNumIndexId, table, added->attnum) ==
			NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot add column %s.%s with a snowflake default, since Citus keeps copies of the table",
					   quote_identifier(get_rel_name(table)),
					   quote_identifier(column)),
				errdetail("Each copy would give the same row another id."),
				errhint("Add the column without a default, and set the default in another statement. Give the old rows ids that you draw beforehand."));
}

static void
check_default(Oid table, const char *column, Snapshot before)
{
	ColumnLayout new = column_layout_in(&(LayoutSearch){0}, table, column);
	ColumnLayout old = {LAYOUT_NONE};

	if (new.evidence == LAYOUT_KNOWN && !new.by_foreign_key)
		old =
			column_layout_in(&(LayoutSearch){.as_of = before}, table, column);
	if (old.evidence == LAYOUT_KNOWN &&
		!layout_equal(&old.layout, &new.layout))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot give column %s.%s a default of layout \"%s\", since it has layout \"%s\"",
					   quote_identifier(get_rel_name(table)),
					   quote_identifier(column), layout_to_text(&new.layout),
					   layout_to_text(&old.layout)),
				errdetail("Its ids would read as other times, and new ones could sort before them or repeat them."),
				errhint("If you mean it, first run ALTER TABLE %s ALTER %s DROP DEFAULT, or drop the key, parent or domain's default that gives it its layout.",
						DatumGetCString(DirectFunctionCall1(regclassout,
															ObjectIdGetDatum(table))),
						quote_identifier(column)));
}

static void
check_definition(Oid table, Snapshot before)
{
	List *found = misreadings(table, NULL);
	Misreading *wrong = found ? llast(found) : NULL;

	if (wrong != NULL &&
		list_length(found) > list_length(misreadings(table, before)))
		ereport(ERROR, errcode(wrong->sqlstate), errmsg("%s", wrong->message),
				errhint("%s", wrong->hint));
}

/* By a default or a domain of its own, that is. */
static bool
has_other_layout(Oid table)
{
	HeapTuple row;

	for (int i = 1; (row = SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(table),
											   Int16GetDatum(i))) != NULL;
		 i++)
	{
		Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(row);
		ColumnLayout has = column_default_layout(&(LayoutSearch){0}, column);

		if (layout_is_other(&has))
			return true;
	}
	return false;
}

/*
 * Programs may rely on 'standard', so say when the first other layout comes.
 */
static void
announce(Snapshot before)
{
	OtherLayout first = other_layout_as_of(NULL);
	Relation defaults;
	SysScanDesc scan;
	bool has_standard = false;
	HeapTuple row;

	if (!OidIsValid(first.table) ||
		OidIsValid(other_layout_as_of(before).table))
		return;
	defaults = relation_open(AttrDefaultRelationId, AccessShareLock);
	scan = systable_beginscan(defaults, InvalidOid, false, NULL, 0, NULL);
	while (!has_standard && (row = systable_getnext(scan)) != NULL)
	{
		Form_pg_attrdef holder = (Form_pg_attrdef) GETSTRUCT(row);
		ColumnLayout has;

		has_standard =
			column_layout(holder->adrelid,
						  get_attname(holder->adrelid, holder->adnum, true),
						  NULL, &has) &&
			!layout_is_other(&has);
	}
	systable_endscan(scan);
	relation_close(defaults, AccessShareLock);

	if (has_standard)
		ereport(NOTICE,
				errmsg("column %s.%s is the first in this database whose snowflake layout is not \"standard\"",
					   quote_identifier(get_rel_name(first.table)),
					   quote_identifier(get_attname(first.table, first.column,
													false))),
				errdetail("From now on, a call that leaves out the layout is refused unless its id is plainly a column. That concerns snowflake_min_id, _max_id, _compose, _from_uuid and _horizon, and decoders of variables, parameters and NEW.id."),
				errhint("Write the layout in those calls, as in snowflake_min_id(now(), 'standard')."));
}
