/*
 * lease.c
 *		The background worker that keeps a claim on a shard.
 *
 * It decides when to claim, renew and release, and publishes the result.
 * Backends never talk to the coordinator, and carry on while it is away.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "pure/claim_record.h"
#include "common/clock.h"
#include "common/compat.h"
#include "common/settings.h"
#include "state/mark_file.h"
#include "lease/lease.h"
#include "lease/lease_process.h"

static Lease lease;

/*
 * Where we last tried to claim; a reload may have changed the setting since.
 */
static Address address;
static int member;

static int64 claim_until(void);
static int64 own_mark(void);
static bool claim_is_unwanted(void);
static bool renew(void);
static void release(void);
static bool run_on_any_member(Errand errand, int64 time, char *problem);

void
lease_init(void)
{
	BackgroundWorker worker = {.bgw_name = "snowflake lease worker",
							   .bgw_type = "snowflake lease worker",
							   .bgw_flags =
								   BGWORKER_SHMEM_ACCESS |
								   BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = 1,
							   .bgw_library_name = "snowflake",
							   .bgw_function_name = "snowflake_lease_main"};

	if (settings.shard_source == SOURCE_LEASE && !settings.rejected)
		RegisterBackgroundWorker(&worker);
}

void
snowflake_lease_main(Datum arg)
{
	MemoryContext scratch;
	int64 retry_at = 0;
	bool due = true;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGINT, PG_SIG_IGN); /* a cancel would end us without a release */
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0); /* to be visible */
	scratch = AllocSetContextCreate(TopMemoryContext, "snowflake lease",
									ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(scratch);
	lease = claim_serve();

	/* A claim that has outlived a crash may have to be released first. */
	address_parse(settings.coordinator, &address, &(Cause){0});

	while (!ShutdownRequestPending)
	{
		int pause = Min(settings.lease_time / 10, 1000);

		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
			retry_at = 0;
			due = true; /* a new coordinator must learn of our claim */
		}
		if (claim_is_unwanted())
			release();

		/* Renew when a third is gone, which leaves the rest for an outage. */
		if (lease.claim.shard < 0 ||
			claim_until() - lease.claim.until >= settings.lease_time / 3)
			due = true;
		if (due && clock_steady() >= retry_at)
		{
			due = !renew();
			retry_at = due ? clock_steady() + pause : 0;
		}
		MemoryContextReset(scratch);

		/* A round may have used up the wake-up for one of these. */
		if (!ShutdownRequestPending && !ConfigReloadPending)
			(void) WaitLatch(MyLatch,
							 WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
							 pause, wait_event_named("SnowflakeLeaseMain"));
		ResetLatch(MyLatch);
	}

	release();
	proc_exit(1); /* so that we are restarted, unless the server is stopping */
}

/*
 * The claim starts from the later of the clock and the mark, since ids can run
 * ahead of the clock but not of the mark.
 */
static int64
claim_until(void)
{
	int64 now = clock_now();
	int64 mark = own_mark();

	return Max(now, mark) + settings.lease_time;
}

/*
 * Returns a time past every id issued under this claim, or 0 if there is none.
 * A mark that this run only read from the file says nothing about those ids,
 * unless the run follows a crash.  We ignore it, because a mark from a wrong
 * clock would otherwise block every shard that we claim.
 */
static int64
own_mark(void)
{
	FileMark file = mark_file_state();

	return file.mark > file.floor || lease.crashes > 0 ? file.mark : 0;
}

/* A claim taken on a clock that was ahead may start too late to be of use. */
static bool
claim_is_unwanted(void)
{
	int64 lead = lease.claim.from - clock_now() - settings_healthy_lead();

	return lease.claim.shard >= 0 &&
		   (lease.claim.datacenter != settings.datacenter_id ||
			(settings.clock.max_drift >= 0 && lead > settings.lease_time) ||
			!shard_list_contains(settings.lease_shards, lease.claim.shard));
}

/*
 * Claim a shard, or extend the claim.  Each new failure, and each recovery, is
 * logged once.
 */
static bool
renew(void)
{
	FileMark file = mark_file_state();
	Claim old = lease.claim;
	char old_problem[MAX_PROBLEM_TEXT];
	char problem[MAX_PROBLEM_TEXT] = "";
	bool was_failing = claim_problem(old_problem);
	bool answered = false;
	Cause cause;

	while (lease.next_owner == 0)
	{
		if (!pg_strong_random(&lease.next_owner, sizeof(lease.next_owner)))
			ereport(FATAL, errmsg("could not generate a random number"));

		/*
		 * A clone of our memory may get the same random numbers, so mix in the
		 * time.
		 */
		lease.next_owner =
			(lease.next_owner ^ GetCurrentTimestamp()) & (OWNER_END - 1);
	}

	claim_prepare(lease.next_owner);

	/*
	 * A claim made on a clock that has leapt would block the shard until that
	 * wrong time.
	 */
	if (mark_file_leapt(&file, clock_now(), 0))
		strlcpy(problem,
				"the clock has leapt forward by more than snowflake.max_leap",
				sizeof(problem));
	else if (address_parse(settings.coordinator, &address, &cause))
		answered = run_on_any_member(ERRAND_CLAIM, claim_until(), problem);
	if (ShutdownRequestPending)
		return false;
	claim_publish(&lease, problem);

	if (old.shard >= 0 &&
		(old.shard != lease.claim.shard || old.from != lease.claim.from))
		ereport(LOG,
				errmsg("snowflake lost its claim on shard %d", old.shard));
	if (*problem != '\0' && strcmp(problem, old_problem) != 0)
		ereport(LOG, errmsg("snowflake could not claim a shard: %s", problem));
	if (*problem == '\0' && (was_failing || old.shard != lease.claim.shard))
		ereport(LOG,
				errmsg("snowflake claimed shard %d until %s",
					   lease.claim.shard, time_to_text(lease.claim.until)));

	/* No id depends on the survey, so its failure is not logged. */
	if (answered)
		lease_process_run(ERRAND_SURVEY, 0, &address, member, &lease,
						  old_problem);
	return *problem == '\0';
}

/* If this fails, the shard is just not free until the claim ends. */
static void
release(void)
{
	static const Lease none = {.claim.shard = -1};
	char problem[MAX_PROBLEM_TEXT];

	if (lease.claim.shard < 0)
		return;

	/*
	 * Withdraw the claim first.  Only then is the mark past all of its ids for
	 * good.
	 */
	claim_publish(&none, "");
	run_on_any_member(ERRAND_RELEASE, own_mark(), problem);
	if (*problem == '\0')
		ereport(LOG, errmsg("snowflake released shard %d", lease.claim.shard));
	else
		ereport(LOG, errmsg("snowflake could not release shard %d: %s",
							lease.claim.shard, problem));
	lease = none;
}

/* Starts with the member that answered last.  Returns whether any did. */
static bool
run_on_any_member(Errand errand, int64 time, char *problem)
{
	strlcpy(problem, "snowflake.coordinator is not set", MAX_PROBLEM_TEXT);
	for (int tried = 0; tried < address.member_count; tried++, member++)
	{
		member %= address.member_count;
		if (lease_process_run(errand, time, &address, member, &lease, problem))
			return true;
	}
	return false;
}
