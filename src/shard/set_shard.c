/*
 * set_shard.c
 *		The SQL functions that give a server its shard, or accept a copy's.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xlog.h"
#include "access/xlogrecovery.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "postmaster/interrupt.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/guc_tables.h"

#include "common/compat.h"
#include "common/settings.h"
#include "state/shmem.h"
#include "shard/origin.h"

#define SHARD_HINT                                                            \
	"Pass a number that no other server has: from 0 to 1023 for the standard layout."

/* The lock that lets one call at a time set the shard.  It spells "snow". */
#define SHARD_LOCK_KEY 0x736e6f77

/* How long we wait for the postmaster to pass a reload on, in ms. */
#define RELOAD_WAIT 5000

PG_FUNCTION_INFO_V1(snowflake_accept_copy);
PG_FUNCTION_INFO_V1(snowflake_set_shard);

static void check_settable(void);
static void check_replaceable(int32 old, int32 shard_id);
static int32 stored_shard_id(void);
static bool fits_standard(int32 shard_id);
static void alter_system(int32 shard_id);
static bool has_standby(void);

Datum
snowflake_accept_copy(PG_FUNCTION_ARGS)
{
	settings_require_administrator("accept a copy's snowflake shards");
	shmem_require();
	origin_accept();
	PG_RETURN_VOID();
}

Datum
snowflake_set_shard(PG_FUNCTION_ARGS)
{
	int32 shard_id = PG_GETARG_INT32(0);
	int32 shard = settings_whole_shard(shard_id);
	LOCKTAG lock;

	settings_require_administrator("set the snowflake shard");
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("shard must not be null"), errhint(SHARD_HINT));
	if (shard_id < 0)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("shard %d is negative", shard_id), errhint(SHARD_HINT));
	settings_require();
	shmem_require();

	/* Users' advisory locks name a database, so none conflicts with this one. */
	SET_LOCKTAG_ADVISORY(lock, InvalidOid, SHARD_LOCK_KEY, 0, 0);
	(void) LockAcquire(&lock, ExclusiveLock, false, false);

	/* Another call's shard is in the file before this session reloads it. */
	check_settable();
	check_replaceable(settings.shard_id, shard_id);
	check_replaceable(stored_shard_id(), shard_id);
	if (origin_ownership(shard) == SHARD_COPIED && !origin->is_damaged)
		origin_check(shard, true);
	alter_system(shard_id);

	/* A backup that is taken from now on has the shard, even if no id has it. */
	if (fits_standard(shard_id) && !RecoveryInProgress())
		origin_record(shard, true);
	LockRelease(&lock, ExclusiveLock, false);
	if (has_standby())
		ereport(NOTICE,
				errmsg("the shard is not replicated to this server's standbys"),
				errhint("Run \"SELECT snowflake_set_shard(%d);\" on each standby too, so that it can generate ids after a failover.",
						shard_id));
	PG_RETURN_VOID();
}

/* Raises an error if a new value would have no effect. */
static void
check_settable(void)
{
	GucSource source = settings_source_of(SHARD_SETTING);

	if (settings.shard_source != SOURCE_SETTING)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot set the shard while snowflake.shard_source is \"%s\"",
					   settings_source_name()),
				errhint("To use a fixed shard, set snowflake.shard_source to 'setting' and restart the server."));
	if (!AllowAlterSystem)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("ALTER SYSTEM is not allowed, so the shard cannot be set from SQL"),
				errhint("%s, with your number for N.",
						settings_shard_advice()));
	if (source > PGC_S_FILE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot set the shard while another value of %s overrides the server's configuration",
					   SHARD_SETTING),
				errdetail("The value is %d, and its source is \"%s\".",
						  settings.shard_id, GucSource_Names[source]),
				errhint("Change or remove the value where it is set, as with ALTER DATABASE, ALTER ROLE or RESET."));
}

/*
 * Raises an error if the new value would replace a shard that works.  A script
 * that was written for one cluster and is run on another must not give both
 * the same shard.  A standby, or a server that was one earlier in this run,
 * may have its primary's shard, and needs another if that primary lives on.
 */
static void
check_replaceable(int32 old, int32 shard_id)
{
	Ownership ownership;

	if (old < 0 || old == shard_id || RecoveryInProgress() ||
		PromoteIsTriggered())
		return;
	ownership = origin_ownership(settings_whole_shard(old));
	if (ownership == SHARD_OWN ||
		(ownership == SHARD_UNUSED && fits_standard(old)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("this server already has snowflake shard %d", old),
				errhint("To replace it all the same, run \"ALTER SYSTEM SET %s = %d;\" in this connection, and reload.",
						SHARD_SETTING, shard_id));
}

/* Returns the value that a reload would give.  The session keeps its own. */
static int32
stored_shard_id(void)
{
	int32 running = settings.shard_id;
	int32 stored;

	if (!settings_reread(SHARD_SETTING))
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not read %s from the configuration files",
					   SHARD_SETTING),
				errhint("Correct the error that the server's log and pg_file_settings show."));
	stored = settings.shard_id;
	if (stored != running)
		SetConfigOption(SHARD_SETTING, psprintf("%d", running), PGC_SIGHUP,
						PGC_S_FILE);
	return stored;
}

static bool
fits_standard(int32 shard_id)
{
	return shard_id <= field_max(settings.datacenter_id < 0
									 ? STANDARD_SHARD_BITS
									 : STANDARD_WORKER_BITS);
}

/* The server's own code writes the file. */
static void
alter_system(int32 shard_id)
{
	AlterSystemStmt *statement = makeNode(AlterSystemStmt);
	A_Const *value = makeNode(A_Const);

	value->val.ival = *makeInteger(shard_id);
	statement->setstmt = makeNode(VariableSetStmt);
	statement->setstmt->kind = VAR_SET_VALUE;
	statement->setstmt->name = SHARD_SETTING;
	statement->setstmt->args = list_make1(value);
	AlterSystemSetConfigFile(statement);

	/* This session would reload the file only after the present statement. */
	SetConfigOption(SHARD_SETTING, psprintf("%d", shard_id), PGC_SIGHUP,
					PGC_S_FILE);

	/* When the signal comes back to us, other sessions are getting it too. */
	if (IsUnderPostmaster && kill(PostmasterPid, SIGHUP) == 0)
		for (int ms = 0; ms < RELOAD_WAIT && !ConfigReloadPending; ms++)
			pg_usleep(1000);
}

/* A logical subscriber's sender has a database, and a standby's has none. */
static bool
has_standby(void)
{
	for (int i = 0; i < max_wal_senders; i++)
	{
		PGPROC *sender = BackendPidGetProc(WalSndCtl->walsnds[i].pid);

		if (sender != NULL && !OidIsValid(sender->databaseId))
			return true;
	}
	return false;
}
