/*
 * horizon.c
 *		snowflake_horizon(): the id below which no more rows can appear.
 *
 * docs/design.md has the argument.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_db_role_setting.h"
#include "catalog/pg_subscription.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "pure/cursor.h"
#include "common/clock.h"
#include "common/transaction_table.h"
#include "catalog/catalog_rows.h"
#include "catalog/citus.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/database_mark.h"
#include "state/shmem.h"
#include "shard/origin.h"
#include "shard/shard.h"
#include "horizon/pending.h"

#define STORED_HINT                                                           \
	"To poll replicated rows, have their primary store its horizon in a row, as with \"UPDATE feed SET below = greatest(below, snowflake_horizon())\", and poll below that."

/*
 * A statement must get one answer wherever it asks.  If the answer rose during
 * a scan, the scan could leave out one row and return a later one.
 * So a transaction keeps its answer for each snapshot.
 */
typedef struct Question
{
	Layout layout;
	int64 requested;
	uint64 snapshot; /* a hash of its xids */
} Question;

typedef struct Answer
{
	Question question;
	int64 horizon;
} Answer;

PG_FUNCTION_INFO_V1(snowflake_horizon);

static HTAB *answers;

static Snapshot reading_snapshot(void);
static Snapshot oldest_under(pairingheap_node *node, Snapshot oldest,
							 Snapshot idle);
static int64 work_out(const Layout *layout, int64 requested,
					  Snapshot snapshot);
static int32 only_shard(const Layout *layout, const Claim *claim);
static int32 named_shard(const Layout *layout, int32 shard,
						 const Claim *claim);
static List *shards_of_roles(void);

Datum
snowflake_horizon(PG_FUNCTION_ARGS)
{
	Snapshot snapshot = reading_snapshot();
	Question question = {*layout_argument(fcinfo, 0),
						 shard_argument(fcinfo, 1),
						 hash_bytes_extended((unsigned char *) snapshot->xip,
											 (int) (snapshot->xcnt *
													sizeof(TransactionId)),
											 snapshot->xmax)};
	Answer *answer;

	if (RecoveryInProgress() || snapshot->takenDuringRecovery)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot find the snowflake horizon on a standby"),
				errdetail("Only the primary knows which ids its open transactions have drawn."),
				errhint("%s After a promotion, begin a new transaction.",
						STORED_HINT));

	transaction_table(&answers, sizeof(Question), sizeof(Answer));
	if ((answer = hash_search(answers, &question, HASH_FIND, NULL)) == NULL)
	{
		int64 horizon =
			work_out(&question.layout, question.requested, snapshot);

		answer = hash_search(answers, &question, HASH_ENTER, NULL);
		answer->horizon = horizon;
	}
	PG_RETURN_INT64(answer->horizon);
}

/*
 * A VOLATILE function takes a newer snapshot than the query that calls it, and
 * we have to answer for that query.  Unless it is the portal's, we cannot tell
 * which query that is, so we take the oldest snapshot that any has registered.
 * A portal that reads no table is left out, so that a function which polls in
 * a loop gets ahead.  Its query registers its snapshot twice, and a utility
 * statement once.  Any further use is by a query in a STABLE function.
 */
static Snapshot
reading_snapshot(void)
{
	QueryDesc *query = ActivePortal ? ActivePortal->queryDesc : NULL;
	Snapshot idle = query		   ? query->snapshot
					: ActivePortal ? ActivePortal->holdSnapshot
								   : NULL;
	Snapshot snapshot =
		ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
	Snapshot registered;
	pairingheap_node *root;

	if (query != NULL && query->plannedstmt->relationOids != NIL)
		return query->snapshot;
	if (idle != NULL && idle->regd_count > (query != NULL ? 3 : 1))
		idle = NULL;
	registered = RegisterSnapshot(snapshot);
	for (root = &registered->ph_node; root->prev_or_parent != NULL;)
		root = root->prev_or_parent;
	snapshot = oldest_under(root, snapshot, idle);
	UnregisterSnapshot(registered);
	return snapshot;
}

/* The heap also has the catalogs' snapshot, whose count is 0. */
static Snapshot
oldest_under(pairingheap_node *node, Snapshot oldest, Snapshot idle)
{
	for (; node != NULL; node = node->next_sibling)
	{
		Snapshot other = pairingheap_container(SnapshotData, ph_node, node);
		bool is_older = TransactionIdPrecedes(other->xmax, oldest->xmax);

		for (uint32 i = 0; i < other->xcnt && !is_older; i++)
			is_older = !XidInMVCCSnapshot(other->xip[i], oldest);
		if (is_older && other != idle && other->regd_count > 0)
			oldest = other;
		oldest = oldest_under(node->first_child, oldest, idle);
	}
	return oldest;
}

static int64
work_out(const Layout *layout, int64 requested, Snapshot snapshot)
{
	Claim claim;
	int32 shard;
	DatabaseMark seen;
	uint64 cursor;
	int64 now;
	int64 limit;

	settings_require();
	shmem_require();
	claim = claim_current();
	shard = requested == OWN_SHARD
				? only_shard(layout, &claim)
				: named_shard(layout, (int32) requested, &claim);
	seen = database_mark_read();
	cursor = pg_atomic_read_u64(cursor_for(layout, shard));

	/* Whoever moved the cursor so far had announced the id's time before. */
	pg_read_barrier();
	limit = pending_earliest(snapshot);

	/* A reset lets ids go back to the drift.  A floor that leapt awaits one. */
	now = clock_now();
	if (settings.clock.max_drift >= 0)
		limit = Min(limit, now + settings.clock.max_drift);
	if (seen.floor - now > settings_leap_limit())
		seen.floor = 0;
	return cursor_horizon(layout, shard, cursor, seen.floor, seen.mark, limit);
}

/* The horizon of one shard says nothing about the rows of another. */
static int32
only_shard(const Layout *layout, const Claim *claim)
{
	const char *cause = NULL;
	int32 shard;

	if (catalog_rows(NULL, SubscriptionNameIndexId, MyDatabaseId, InvalidOid))
		cause = "This database has a subscription.";
	else if (citus_is_installed())
		cause = "This database has Citus.";
	else if (settings.logical_shards->count > 0)
		cause = "This server has snowflake.logical_shards.";
	else if (shards_of_roles() != NIL)
		cause = "A role has a snowflake.shard_id of its own.";
	if (cause != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake horizon needs a shard, since rows may come from several"),
				errdetail("%s", cause),
				errhint("Poll each of this server's shards on its own, with snowflake_horizon(shard => N) and snowflake_shard(id) = N. %s",
						STORED_HINT));

	if ((shard = shard_work_out(layout, OWN_SHARD, claim, true)) < 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this server holds no snowflake shard"),
				errhint("Try again when snowflake_status shows that it is ready."));
	return shard;
}

/*
 * The caller need not be able to draw from the shard, but this server must.  A
 * role's own shard hides the server's, which we then know by its use.
 */
static int32
named_shard(const Layout *layout, int32 shard, const Claim *claim)
{
	List *of_roles;

	layout_check_field(layout, "shard", shard, layout->shard_bits);
	if (shard_find(layout, settings_leased() ? OWN_SHARD : shard, claim) ==
		shard)
		return shard;
	of_roles = shards_of_roles();
	if (!list_member_int(of_roles, shard) &&
		(of_roles == NIL || origin_ownership(shard) == SHARD_UNUSED))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shard %d is not held by this server", shard),
				errhint("Name a shard whose ids are drawn here. %s",
						STORED_HINT));
	return shard;
}

/* The shards that ALTER ROLE has set, for this database or for all. */
static List *
shards_of_roles(void)
{
	List *shards = NIL;
	Oid index = DbRoleSettingDatidRolidIndexId;
	ListCell *cell;

	if (settings.shard_source != SOURCE_SETTING)
		return NIL;
	foreach (cell,
			 list_concat(catalog_rows(NULL, index, InvalidOid, InvalidOid),
						 catalog_rows(NULL, index, MyDatabaseId, InvalidOid)))
	{
		Datum role =
			catalog_field(lfirst(cell), Anum_pg_db_role_setting_setrole);
		Datum item =
			catalog_field(lfirst(cell), Anum_pg_db_role_setting_setconfig);
		ArrayIterator items;
		int number;

		if (role == 0 || item == 0)
			continue;
		items = array_create_iterator(DatumGetArrayTypeP(item), 0, NULL);
		while (array_iterate(items, &item, &(bool){0}))
		{
			const char *value = TextDatumGetCString(item);

			if (scan_word(&value, SHARD_SETTING "=") &&
				parse_int(value, &number, 0, NULL) && number >= 0)
				shards = lappend_int(shards, settings_whole_shard(number));
		}
	}
	return shards;
}
