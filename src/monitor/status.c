/*
 * status.c
 *		The functions behind the views snowflake_status, _backends and _claims.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "common/clock.h"
#include "common/result_row.h"
#include "common/settings.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/shmem.h"
#include "state/mark_file.h"
#include "state/slot.h"
#include "shard/shard.h"
#include "lease/survey.h"
#include "horizon/pending.h"
#include "horizon/prepared.h"
#include "monitor/probe.h"

typedef enum StatusColumn
{
	STATUS_READY,
	STATUS_PROBLEM,
	STATUS_SHARD_ID,
	STATUS_SHARD_SOURCE,
	STATUS_CLAIM_ENDS,
	STATUS_MARK,
	STATUS_DRIFT,
	STATUS_IDS,
	STATUS_WAITS,
	STATUS_REFUSALS,
	STATUS_MARK_WRITES,
	STATUS_COLUMNS
} StatusColumn;

PG_FUNCTION_INFO_V1(snowflake_status);
PG_FUNCTION_INFO_V1(snowflake_backends);
PG_FUNCTION_INFO_V1(snowflake_internal_holders);
PG_FUNCTION_INFO_V1(snowflake_claims);

static void describe_server(const Layout *layout, int64 requested, int64 floor,
							Datum *values, bool *nulls);
static void add_backend(FunctionCallInfo fcinfo, Slot *slot);
static void add_holder(FunctionCallInfo fcinfo, int pid, TransactionId xid,
					   int64 time);
static bool may_see(Oid role);
static Datum own_count(Slot *slot, Counter counter);

Datum
snowflake_status(PG_FUNCTION_ARGS)
{
	const Layout *layout = layout_argument(fcinfo, 0);
	int64 requested = shard_argument(fcinfo, 1);
	int64 floor = 0;
	ErrorData *problem = probe_error(layout, requested, false, &floor);
	Datum values[STATUS_COLUMNS] = {0};
	bool nulls[STATUS_COLUMNS];

	/* Without shared memory there is nothing to tell but the problem. */
	memset(nulls, !shmem_attached, sizeof(nulls));
	if (shmem_attached)
		describe_server(layout, requested, floor, values, nulls);

	values[STATUS_READY] = BoolGetDatum(problem == NULL);
	nulls[STATUS_READY] = false;
	if (problem != NULL)
		values[STATUS_PROBLEM] =
			CStringGetTextDatum(psprintf("%s. %s", problem->message,
										 problem->hint));
	nulls[STATUS_PROBLEM] = problem == NULL;
	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_backends(PG_FUNCTION_ARGS)
{
	shmem_require();
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < MaxBackends; i++)
		add_backend(fcinfo, slot_at(i));
	return (Datum) 0;
}

/* The transactions that hold back this database's horizon. */
Datum
snowflake_internal_holders(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (shmem_conflicts())
		return (Datum) 0; /* snowflake_check() has to report that */
	shmem_require();
	for (int i = 0; i < MaxBackends; i++)
	{
		int pid = slot_at(i)->pid;
		int64 time;
		bool is_shown;

		pg_read_barrier();
		time = pending_time(&slot_at(i)->pending.open);
		is_shown = time != NO_TIME &&
				   slot_at(i)->pending.database == MyDatabaseId &&
				   may_see(slot_at(i)->role);
		pg_read_barrier();
		if (is_shown && pid != 0 && pid == slot_at(i)->pid)
			add_holder(fcinfo, pid, InvalidTransactionId, time);
	}
	foreach (cell, prepared_in_database())
	{
		Prepared *prepared = lfirst(cell);

		add_holder(fcinfo, 0, (TransactionId) prepared->xid, prepared->time);
	}
	return (Datum) 0;
}

Datum
snowflake_claims(PG_FUNCTION_ARGS)
{
	Survey *survey;

	if (!has_privs_of_role(GetUserId(), ROLE_PG_MONITOR))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to read snowflake claims"),
				errhint("Use a role that is a member of pg_monitor."));
	shmem_require();
	survey = survey_current();
	InitMaterializedSRF(fcinfo, 0);
	for (TakenShard *taken = survey->taken;
		 taken < survey->taken + survey->count; taken++)
	{
		Datum values[] = {Int32GetDatum(taken->shard),
						  CStringGetTextDatum(taken->holder),
						  TimestampTzGetDatum(time_to_timestamp(taken->until)),
						  BoolGetDatum(taken->is_ours)};
		bool nulls[] = {false, *taken->holder == '\0', false, false};

		result_add_row(fcinfo, values, nulls);
	}
	return (Datum) 0;
}

static void
describe_server(const Layout *layout, int64 requested, int64 floor,
				Datum *values, bool *nulls)
{
	FileMark file = mark_file_state();
	Claim claim = claim_current();
	int32 shard = shard_find(layout, requested, &claim);
	int64 latest = cursor_table_latest();
	int64 lead = Max(latest, Max(floor, file.floor)) - clock_now();
	Interval *drift = palloc0(sizeof(Interval));

	drift->time = Min(Max(lead, 0), PG_INT64_MAX / 1000) * 1000;

	values[STATUS_SHARD_ID] = Int32GetDatum(shard);
	nulls[STATUS_SHARD_ID] = shard < 0;
	values[STATUS_SHARD_SOURCE] = CStringGetTextDatum(settings_source_name());
	values[STATUS_CLAIM_ENDS] =
		TimestampTzGetDatum(time_to_timestamp(claim.until));
	nulls[STATUS_CLAIM_ENDS] = claim.shard < 0;
	values[STATUS_MARK] = TimestampTzGetDatum(time_to_timestamp(file.mark));
	nulls[STATUS_MARK] = file.mark == 0;
	values[STATUS_DRIFT] = IntervalPGetDatum(drift);
	values[STATUS_IDS] = Int64GetDatum(slot_sum(COUNT_IDS));
	values[STATUS_WAITS] = Int64GetDatum(slot_sum(COUNT_WAITS));
	values[STATUS_REFUSALS] = Int64GetDatum(slot_sum(COUNT_REFUSALS));
	values[STATUS_MARK_WRITES] = Int64GetDatum(file.writes);
}

static void
add_backend(FunctionCallInfo fcinfo, Slot *slot)
{
	int pid = slot->pid;
	Datum values[4];
	bool nulls[4] = {0};
	int64 last_id;
	Oid role;

	pg_read_barrier();
	role = slot->role;
	last_id = (int64) pg_atomic_read_u64(&slot->last_id);
	values[0] = Int32GetDatum(pid);
	values[1] = own_count(slot, COUNT_IDS);
	values[2] = Int64GetDatum(last_id);
	values[3] = own_count(slot, COUNT_WAITS);
	pg_read_barrier();

	/* If the slot changed hands, these may be another role's figures. */
	if (pid == 0 || pid != slot->pid)
		return;

	nulls[2] = last_id < 0;
	if (!may_see(role))
		nulls[1] = nulls[2] = nulls[3] = true;
	result_add_row(fcinfo, values, nulls);
}

static void
add_holder(FunctionCallInfo fcinfo, int pid, TransactionId xid, int64 time)
{
	Datum values[] = {Int32GetDatum(pid), TransactionIdGetDatum(xid),
					  TimestampTzGetDatum(time_to_timestamp(time))};
	bool nulls[] = {pid == 0, pid != 0, false};

	result_add_row(fcinfo, values, nulls);
}

static bool
may_see(Oid role)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
		   has_privs_of_role(GetUserId(), role);
}

static Datum
own_count(Slot *slot, Counter counter)
{
	return Int64GetDatum((int64) (pg_atomic_read_u64(&slot->total[counter]) -
								  pg_atomic_read_u64(&slot->earlier[counter])));
}
