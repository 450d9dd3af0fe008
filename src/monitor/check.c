/*
 * check.c
 *		The parts of snowflake_check() that SQL cannot see.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/builtins.h"

#include "common/clock.h"
#include "common/result_row.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/database_mark.h"
#include "state/mark_file.h"
#include "state/shmem.h"
#include "shard/origin.h"
#include "shard/shard.h"
#include "lease/survey.h"
#include "monitor/probe.h"

#define LONGEST_TICK 1000

PG_FUNCTION_INFO_V1(snowflake_internal_server_problems);
PG_FUNCTION_INFO_V1(snowflake_internal_call_problems);

static void check_drift(FunctionCallInfo fcinfo);
static void check_lease(FunctionCallInfo fcinfo);
static void add_problem(FunctionCallInfo fcinfo, const char *severity,
						const char *problem, const char *hint);

/* Returns the problems that are the same for every column. */
Datum
snowflake_internal_server_problems(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	if (shmem_conflicts())
	{
		add_problem(fcinfo, "error", CONFLICT_MESSAGE, CONFLICT_HINT);
		return (Datum) 0;
	}
	shmem_require();
	if (settings_leased())
		check_lease(fcinfo);
	else if (*settings.coordinator != '\0')
		add_problem(fcinfo, "warning",
					psprintf("snowflake.coordinator is set but not used, since snowflake.shard_source is \"%s\"",
							 settings_source_name()),
					"Set snowflake.shard_source to 'lease' and restart the server, or remove snowflake.coordinator.");
	if (!origin_is_saved())
		add_problem(fcinfo, "warning",
					"file \"" ORIGIN_FILE
					"\" cannot be written, so a copy of this server may go unnoticed",
					"Check the data directory's free space and permissions. The server's log has the cause.");
	check_drift(fcinfo);
	return (Datum) 0;
}

/*
 * The problems of calls with this layout and shard.  A standby is meant to
 * refuse those calls, so it reports only what would stop them once promoted.
 */
Datum
snowflake_internal_call_problems(PG_FUNCTION_ARGS)
{
	const Layout *layout = layout_argument(fcinfo, 0);
	int64 requested = shard_argument(fcinfo, 1);
	bool is_standby =
		RecoveryInProgress() && settings.shard_source != SOURCE_LEASE;
	ErrorData *error = probe_error(layout, requested, is_standby, &(int64){0});
	int32 shard = shard_find(layout, requested, &NO_CLAIM);

	InitMaterializedSRF(fcinfo, 0);
	if (error != NULL)
		add_problem(fcinfo, is_standby ? "warning" : "error",
					psprintf(is_standby
								 ? "%s, and this standby will refuse ids once it is promoted"
								 : "%s",
							 error->message),
					error->hint);
	else if (shard >= 0 && origin_ownership(shard) >= SHARD_DOUBTED &&
			 settings.on_copy != ON_COPY_ALLOW)
		add_problem(fcinfo, "warning", origin_problem(shard),
					origin_hint(shard_is_settable(layout, requested)));
	return (Datum) 0;
}

/*
 * After a restart or a restore, ids start at a mark, which leads even a right
 * clock.  That lead is not reported.
 */
static void
check_drift(FunctionCallInfo fcinfo)
{
	int max_drift = settings.clock.max_drift;
	int64 latest = cursor_table_latest();
	int64 drift = latest - clock_now();
	int64 floor = mark_file_state().floor;
	int64 database_floor = database_mark_read().floor;
	int64 claimed_from = claim_current().from;
	bool is_starting =
		latest < Max(floor, Max(database_floor, claimed_from)) + LONGEST_TICK;

	if (max_drift < 0 ? drift > NOTABLE_DRIFT
					  : drift > max_drift - max_drift / 10 && !is_starting)
		add_problem(fcinfo, "warning",
					psprintf("ids are %lld ms ahead of the clock, and snowflake.max_drift is %d",
							 (long long) drift, max_drift),
					"Check the clock. If it is right, a shard is at its ceiling: use more shards, or a layout with a wider sequence.");
}

static void
check_lease(FunctionCallInfo fcinfo)
{
	Claim claim = claim_current();
	char problem[MAX_PROBLEM_TEXT];
	bool is_failing = claim_problem(problem);

	/* Without a claim, every call has a problem of its own. */
	if (claim.shard < 0)
		return;

	/* A healthy claim has two thirds of its time left. */
	if (is_failing || claim.until - clock_now() < settings.lease_time / 2)
		add_problem(fcinfo, "warning",
					psprintf("the claim on shard %d is not being renewed, and ends at %s%s%s",
							 claim.shard, time_to_text(claim.until),
							 is_failing ? ": " : "",
							 claim_problem_for_user(problem)),
					"Check the coordinator and the server's log. Ids stop when the claim ends.");
	if (survey_current()->is_full)
		add_problem(fcinfo, "warning",
					"every shard in snowflake.lease_shards is taken",
					"Widen the list. A server that starts now, or after a power cut, gets no shard until one is free.");
}

static void
add_problem(FunctionCallInfo fcinfo, const char *severity, const char *problem,
			const char *hint)
{
	Datum values[] = {CStringGetTextDatum(severity),
					  CStringGetTextDatum(problem), CStringGetTextDatum(hint)};
	bool nulls[lengthof(values)] = {0};

	result_add_row(fcinfo, values, nulls);
}
