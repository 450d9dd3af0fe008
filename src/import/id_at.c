/*
 * id_at.c
 *		snowflake_id_at(): checks its arguments, and finds their column.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/partition.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/clock.h"
#include "common/transaction_table.h"
#include "catalog/column_layout.h"
#include "catalog/layout_switch.h"
#include "catalog/layout_type.h"
#include "shard/shard.h"
#include "import/past_ids.h"

typedef struct Arguments
{
	Oid role;
	Oid table;
	NameData column; /* empty if it is left out */
} Arguments;

/* What the arguments mean, as of one command. */
typedef struct Target
{
	Arguments arguments;
	SubTransactionId savepoint; /* that found this out; invalid if outdated */
	CommandId command;
	ColumnLayout has;
	Import *import;
} Target;

PG_FUNCTION_INFO_V1(snowflake_id_at);

static HTAB *targets;

static void resolve(Target *target);
static void forget_aborted(SubXactEvent event, SubTransactionId savepoint,
						   SubTransactionId parent, void *arg);
static void check_table(Oid table);
static const char *generating_column(Relation table);
static void check_time(const Layout *layout, TimestampTz when);

Datum
snowflake_id_at(PG_FUNCTION_ARGS)
{
	Arguments arguments = {GetUserId()};
	Target *target;
	bool found;

	if (PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("table for snowflake_id_at must not be null"),
				errhint("Name the table that will hold the id."));
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	arguments.table = PG_GETARG_OID(1);
	if (!PG_ARGISNULL(2))
		namestrcpy(&arguments.column, NameStr(*PG_GETARG_NAME(2)));

	target = hash_search(transaction_table(&targets, sizeof(Arguments),
										   sizeof(Target)),
						 &arguments, HASH_ENTER, &found);
	if (!found || target->savepoint == InvalidSubTransactionId ||
		target->command != GetCurrentCommandId(false))
	{
		target->savepoint = InvalidSubTransactionId;
		resolve(target);
		target->savepoint = GetCurrentSubTransactionId();
		target->command = GetCurrentCommandId(false);
	}
	check_time(&target->has.layout, PG_GETARG_TIMESTAMPTZ(0));
	PG_RETURN_INT64(past_ids_next(target->import,
								  target->has.has_shard ? target->has.shard
														: OWN_SHARD,
								  time_from_timestamp(PG_GETARG_TIMESTAMPTZ(0))));
}

static void
resolve(Target *target)
{
	static bool is_registered;
	Oid oid = target->arguments.table;
	Oid root = oid;
	const char *column = NameStr(target->arguments.column);
	Relation table;
	AttrNumber number;
	ListCell *cell;

	if (!is_registered)
		RegisterSubXactCallback(forget_aborted, NULL);
	is_registered = true;

	check_table(oid);
	table = relation_open(oid, AccessShareLock);
	if (*column == '\0')
		column = generating_column(table);
	if ((number = get_attnum(oid, column)) <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("table \"%s\" has no column \"%s\"",
					   RelationGetRelationName(table), column),
				errhint("Write the name without quotes, in the case that the table has."));
	target->has = column_layout(NULL, oid, column);
	if (target->has.evidence != LAYOUT_KNOWN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" of table \"%s\" has no single snowflake layout",
					   column, RelationGetRelationName(table)),
				errhint("Give it a default such as snowflake_nextval() first."));
	if (!IsBinaryCoercible(get_atttype(oid, number), INT8OID))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of table \"%s\" has type %s", column,
					   RelationGetRelationName(table),
					   format_type_be(get_atttype(oid, number))),
				errhint("Change it to bigint or snowflake_id."));
	relation_close(table, NoLock);
	layout_switch_require(&target->has.layout);

	/* An id must be new to the whole tree, whichever part of it is named. */
	foreach (cell, get_partition_ancestors(oid))
		if (get_attnum(lfirst_oid(cell), column) > 0)
			root = lfirst_oid(cell);
	target->import = past_ids_begin(root, column, &target->has.layout);
}

/* A rollback undoes changes to the table without starting a new command. */
static void
forget_aborted(SubXactEvent event, SubTransactionId savepoint,
			   SubTransactionId parent, void *arg)
{
	HASH_SEQ_STATUS scan;
	Target *target;

	if (event != SUBXACT_EVENT_ABORT_SUB || targets == NULL)
		return;
	hash_seq_init(&scan, targets);
	while ((target = hash_seq_search(&scan)) != NULL)
		if (target->savepoint >= savepoint)
			target->savepoint = InvalidSubTransactionId;
}

static void
check_table(Oid table)
{
	const char *name = get_rel_name(table);
	char kind = get_rel_relkind(table);

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a table",
					   name ? name : psprintf("%u", table)),
				errhint("Name the table that will hold the id."));
	if (pg_class_aclcheck(table, GetUserId(), ACL_INSERT | ACL_UPDATE) !=
			ACLCHECK_OK &&
		pg_attribute_aclcheck_all(table, GetUserId(), ACL_INSERT | ACL_UPDATE,
								  ACLMASK_ANY) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", name),
				errhint("snowflake_id_at needs INSERT or UPDATE on the table."));
}

static const char *
generating_column(Relation table)
{
	const char *column = NULL;

	for (int number = 1; number <= table->rd_att->natts; number++)
	{
		const char *name =
			get_attname(RelationGetRelid(table), (AttrNumber) number, true);
		ColumnLayout has = column_layout(NULL, RelationGetRelid(table), name);

		if (has.evidence == LAYOUT_NONE || has.by_foreign_key)
			continue;
		if (column != NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("columns \"%s\" and \"%s\" of table \"%s\" both generate snowflake ids",
						   column, name, RelationGetRelationName(table)),
					errhint("Name one as the third argument."));
		column = name;
	}
	if (column == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("no column of table \"%s\" generates snowflake ids",
					   RelationGetRelationName(table)),
				errhint("Give the column a default such as snowflake_nextval() first."));
	return column;
}

/* The first ids after the epoch would be taken for a counter's. */
static void
check_time(const Layout *layout, TimestampTz when)
{
	int64 time = time_from_timestamp(when);
	struct pg_tm date = {0};

	if (time > clock_now())
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("cannot make a snowflake id for %s, which is in the future",
					   timestamptz_to_str(when)),
				errhint("Check the time zone, or pass now() in place of later times."));
	if (time >= layout->epoch &&
		layout_min_id(layout, time) >= layout_counters_end(layout))
		return;

	if (time > 0)
		timestamp2tm(when - USECS_PER_HOUR, NULL, &date, &(fsec_t){0}, NULL,
					 NULL);
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("%s is %s the epoch of layout \"%s\"",
				   pstrdup(timestamptz_to_str(when)),
				   time < layout->epoch ? "before" : "too close to",
				   layout_to_text(layout)),
			errdetail("Its ids hold times from %s on.",
					  time_to_text(layout_time(layout,
											   layout_counters_end(layout)))),
			date.tm_year < 1970
				? errhint("No epoch is before 1970. Keep such times in a column of their own.")
				: errhint("Make the table with an epoch before its oldest row, as in DEFAULT snowflake_nextval('epoch=%d-01-01'). It cannot change once the table has ids.",
						  date.tm_year));
}
