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
#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "common/restoring.h"
#include "catalog/layout_type.h"
#include "catalog/other_layout.h"
#include "planner/ddl_checks.h"
#include "planner/stored_calls.h"

static RangeVar *relation_of(const Node *statement);
static void check_commands(Oid table, List *commands, Snapshot before);
static void check_default(Oid table, const char *column, Snapshot before);
static void check_calls(Oid table, Snapshot before);
static void announce(const OtherLayout *other);

bool
ddl_is_checked(const Node *statement)
{
	return relation_of(statement) != NULL;
}

/* "first_command" is the statement's first in this transaction. */
void
ddl_check_result(const Node *statement, CommandId first_command)
{
	RangeVar *name = relation_of(statement);
	bool creates =
		IsA(statement, CreateStmt) || IsA(statement, CreateForeignTableStmt);
	List *commands = IsA(statement, AlterTableStmt)
						 ? ((const AlterTableStmt *) statement)->cmds
						 : NIL;
	Snapshot before;
	Oid table;

	if (is_restoring())
		return;
	CommandCounterIncrement();
	table = creates ? get_relname_relid(name->relname,
										RangeVarGetCreationNamespace(name))
					: RangeVarGetRelid(name, NoLock, true);
	if (!OidIsValid(table))
		return;

	/*
	 * This snapshot sees all that the present one does, except the statement's
	 * work.
	 */
	PushCopiedSnapshot(GetLatestSnapshot());
	before = GetActiveSnapshot();
	before->curcid = first_command;

	check_commands(table, commands, before);
	if (other_layout() != NULL)
	{
		check_calls(table, before);
		if (!OidIsValid(other_layout_as_of(before).table))
			announce(other_layout());
	}
	PopActiveSnapshot();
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
 * A new default, or a new parent, gives a layout to the tables below as well.
 */
static void
check_commands(Oid table, List *commands, Snapshot before)
{
	List *fresh =
		NIL; /* columns that the statement adds, or strips of their default */
	ListCell *cell;
	ListCell *child;

	foreach (cell, commands)
	{
		AlterTableCmd *command = lfirst(cell);
		Oid top = InvalidOid;

		if (command->subtype == AT_AddColumn)
			fresh =
				lappend(fresh,
						makeString(castNode(ColumnDef, command->def)->colname));
		else if (command->subtype == AT_ColumnDefault && command->def == NULL)
			fresh = lappend(fresh, makeString(command->name));
		else if (command->subtype == AT_ColumnDefault)
		{
			if (!list_member(fresh, makeString(command->name)))
				check_default(table, command->name, before);
			top = table;
		}
		else if (command->subtype == AT_AttachPartition)
			top = RangeVarGetRelid(castNode(PartitionCmd, command->def)->name,
								   NoLock, true);

		if (OidIsValid(top) && other_layout() != NULL)
			foreach (child, find_all_inheritors(top, NoLock, NULL))
				check_calls(lfirst_oid(child), before);
	}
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
				errhint("If you mean it, first run ALTER TABLE %s ALTER %s DROP DEFAULT, or drop the key or parent that gives it its layout.",
						DatumGetCString(DirectFunctionCall1(regclassout,
															ObjectIdGetDatum(table))),
						quote_identifier(column)));
}

static void
check_calls(Oid table, Snapshot before)
{
	List *calls = stored_calls_misreading(table, NULL);

	if (calls != NIL &&
		list_length(calls) >
			list_length(stored_calls_misreading(table, before)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s", ((StoredCall *) llast(calls))->message),
				errdetail("In the definition of a table, a layout that is left out is always \"standard\"."),
				errhint("%s", ((StoredCall *) llast(calls))->hint));
}

/*
 * The database has just got its first other layout.  Programs may rely on
 * 'standard'.
 */
static void
announce(const OtherLayout *other)
{
	OtherLayout first = *other;
	Relation defaults = relation_open(AttrDefaultRelationId, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(defaults, InvalidOid, false, NULL, 0, NULL);
	bool has_standard = false;
	HeapTuple row;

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
