/*
 * lease_process.c
 *		Runs a round with the coordinator in a process of its own.
 *
 * Client libraries block, start threads, and trust what comes off the wire:
 * ZooKeeper's can crash on a garbled reply.  If a background worker crashes,
 * the postmaster restarts the whole server.  A child of the worker that has
 * let go of shared memory can crash, hang or be killed, and all that happens
 * is that one attempt fails.
 */
#include "postgres.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fmgr.h"
#include "miscadmin.h"
#include "postmaster/fork_process.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/pg_shmem.h"
#include "storage/proc.h"
#include "utils/backend_status.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "common/compat.h"
#include "lease/lease_process.h"

typedef struct Outcome
{
	Lease lease;
	bool answered;
	char problem[MAX_PROBLEM_TEXT];
	Survey survey;
} Outcome;

/* The worker shares this with its child, and a pipe says when it is whole. */
static Outcome *outcome;

static const Coordinator *module;

static bool load_module(const char *kind, char *problem);
static void become_child(void);
static void run_errand(Errand errand, int64 time, const Address *address,
					   int member);
static bool await_outcome(int fd, Errand errand);

/*
 * "time" is what lease_round_claim() or lease_round_release() takes.  Returns
 * whether the member answered; "problem" is empty if the errand was done too.
 */
bool
lease_process_run(Errand errand, int64 time, const Address *address,
				  int member, Lease *lease, char problem[MAX_PROBLEM_TEXT])
{
	int ends[2] = {-1, -1};
	pid_t child;
	bool reported;
	int status = 0;

	if (!load_module(address->kind, problem))
		return false;
	if (outcome == NULL)
		outcome = mmap(NULL, sizeof(Outcome), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (outcome == MAP_FAILED)
		ereport(FATAL, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("could not map memory: %m"));
	memset(outcome, 0, offsetof(Outcome, survey));
	outcome->lease = *lease;

	child = pipe(ends) == 0 ? fork_process() : -1;
	if (child == 0)
	{
		become_child();
		run_errand(errand, time, address, member);
		_exit(write(ends[1], "", 1) < 0);
	}
	if (child < 0)
		snprintf(problem, MAX_PROBLEM_TEXT, "could not start a process: %m");
	close(ends[1]);
	reported = child > 0 && await_outcome(ends[0], errand);
	close(ends[0]);
	if (child < 0)
		return false;

	kill(child, SIGKILL);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;

	if (reported)
		*lease = outcome->lease;
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		snprintf(outcome->problem, MAX_PROBLEM_TEXT,
				 "the coordinator did not answer within %d s",
				 REQUEST_SECONDS);
	else
		snprintf(outcome->problem, MAX_PROBLEM_TEXT,
				 "the coordinator's client was stopped (%s)",
				 wait_result_to_str(status));
	strlcpy(problem, outcome->problem, MAX_PROBLEM_TEXT);
	if (errand == ERRAND_SURVEY && reported && outcome->answered)
		survey_publish(&outcome->survey);
	return reported && outcome->answered;
}

/*
 * The server loads a file only once, in the worker's first round, and each
 * child inherits it.  So installing a package does not change a running
 * worker.
 */
static bool
load_module(const char *kind, char *problem)
{
	MemoryContext context = CurrentMemoryContext;

	module = NULL;
	PG_TRY();
	{
		const Coordinator *(*entry)(void) = (const Coordinator *(*) (void) )
			load_external_function(psprintf("snowflake_%s", kind),
								   "snowflake_coordinator", true, NULL);

		if (strcmp(entry()->version, SNOWFLAKE_VERSION) != 0)
			ereport(ERROR,
					errmsg("it has version %s, so the server needs a restart",
						   entry()->version));
		module = entry();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		snprintf(problem, MAX_PROBLEM_TEXT,
				 "support for %s was not built, or cannot be loaded (%s)",
				 kind, CopyErrorData()->message);
		FlushErrorState();
	}
	PG_END_TRY();
	return module != NULL;
}

/* From here on, no signal handler or exit callback of the server may run. */
static void
become_child(void)
{
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	pqsignal(SIGALRM, PG_SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	InterruptPending = false;
	on_exit_reset();

	/*
	 * Logging a message or reading a file would follow these pointers into
	 * shared memory.
	 */
	MyProc = NULL;
	MyBEEntry = NULL;
	pgstat_reset_wait_event_storage();
	PGSharedMemoryDetach();
}

static void
run_errand(Errand errand, int64 time, const Address *address, int member)
{
	PG_TRY();
	{
		lease_round_connect(module, address, member);
		if (errand == ERRAND_RELEASE)
			lease_round_release(&outcome->lease, time);
		else if (errand == ERRAND_SURVEY)
			lease_round_survey(&outcome->lease, &outcome->survey);
		else if (!lease_round_claim(&outcome->lease, time))
			strlcpy(outcome->problem,
					"every shard in snowflake.lease_shards is taken",
					MAX_PROBLEM_TEXT);
		outcome->answered = true;
	}
	PG_CATCH();
	{
		/*
		 * The message may quote the coordinator, and may be shown in any
		 * encoding, so keep only ASCII.
		 */
		MemoryContextSwitchTo(TopMemoryContext);
		strlcpy(outcome->problem, CopyErrorData()->message, MAX_PROBLEM_TEXT);
		for (char *p = outcome->problem; *p != '\0'; p++)
			if (*p < ' ' || *p > '~')
				*p = '?';
	}
	PG_END_TRY();
}

/*
 * The child's alarm bounds this wait.  A shutdown does not wait for a claim.
 */
static bool
await_outcome(int fd, Errand errand)
{
	while (errand == ERRAND_RELEASE || !ShutdownRequestPending)
	{
		int woken =
			WaitLatchOrSocket(MyLatch,
							  WL_LATCH_SET | WL_SOCKET_READABLE |
								  WL_EXIT_ON_PM_DEATH,
							  fd, -1,
							  wait_event_named("SnowflakeCoordinator"));

		ResetLatch(MyLatch);
		if (woken & WL_SOCKET_READABLE)
			return read(fd, &(char){0}, 1) == 1;
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}
