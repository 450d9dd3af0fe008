/*
 * horizon.c
 *		snowflake_horizon(): the id below which no more rows can appear.
 *
 * docs/design.md has the argument.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "common/hashfn.h"
#include "utils/snapmgr.h"

#include "pure/cursor.h"
#include "common/clock.h"
#include "common/transaction_table.h"
#include "catalog/citus.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/database_mark.h"
#include "state/shmem.h"
#include "shard/shard.h"
#include "horizon/pending.h"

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

static int64 work_out(const Layout *layout, int64 requested,
					  Snapshot snapshot);
static int32 require_shard(const Layout *layout, int64 requested);

Datum
snowflake_horizon(PG_FUNCTION_ARGS)
{
	Snapshot snapshot =
		ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot();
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
				errhint("Run the query on the primary, in a transaction that began after any promotion."));

	if (citus_is_installed())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot find the snowflake horizon in a database that has Citus"),
				errdetail("Any node may draw the ids of a table, and each knows only its own open transactions."),
				errhint("Keep the table that you poll in a database without Citus, or use logical decoding."));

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

static int64
work_out(const Layout *layout, int64 requested, Snapshot snapshot)
{
	int32 shard = require_shard(layout, requested);
	DatabaseMark seen = database_mark_read();
	uint64 cursor = pg_atomic_read_u64(cursor_for(layout, shard));

	/* The generator refuses such a floor, and so it is likely to be reset. */
	if (seen.floor - clock_now() > settings_leap_limit())
		seen.floor = 0;

	/* Whoever moved the cursor so far had announced the id's time before. */
	pg_read_barrier();
	return cursor_horizon(layout, shard, cursor, seen.floor, seen.mark,
						  pending_earliest(snapshot));
}

static int32
require_shard(const Layout *layout, int64 requested)
{
	Claim claim;
	int32 shard;

	settings_require();
	shmem_require();
	claim = claim_current();
	if ((shard = shard_require(layout, requested, &claim)) < 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this server holds no snowflake shard"),
				errhint("Try again when snowflake_status shows that it is ready."));
	return shard;
}
