/*
 * writer.c
 *		writer CONNINFO CLOCK_FILE LOG SEED SERVER DOMAIN DRIFT HELD...
 *
 * Draws ids until SIGTERM, and logs every one that it sees, whether its
 * transaction then commits, rolls back or dies.  A refusal is in order; any
 * other error from a live server is not.  Now and then it polls, and counts
 * the rows up to the horizon in the database itself.
 */
#include <endian.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include <libpq-fe.h>

#include "torture.h"

static volatile sig_atomic_t stopping;
static PGconn *connection;

static void
stop(int signal)
{
	stopping = 1;
}

static int64_t
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* All writers burst together, so that they race, yet the logs stay small. */
static int
in_burst(void)
{
	return read_clock(CLOCK_MONOTONIC) / 1000000 % 200 < 20;
}

static void
ignore_notice(void *arg, const char *message)
{
}

/* Returns NULL if the statement failed. */
static PGresult *
run(const char *sql)
{
	PGresult *result =
		PQexecParams(connection, sql, 0, NULL, NULL, NULL, NULL, 1);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	if (PQresultStatus(result) != PGRES_FATAL_ERROR)
		return result;
	if (state && strcmp(state, "55000") != 0 &&
		strncmp(state, "57P", 3) != 0 && strcmp(state, "25P02") != 0)
	{
		fprintf(stderr, "%s: %s", sql, PQresultErrorMessage(result));
		exit(1);
	}
	PQclear(result);
	usleep(10000);
	return NULL;
}

/* Returns the last id, or -1. */
static int64_t
draw(Batch batch, int64_t drift, const volatile FakedClock *clock, FILE *log)
{
	int64_t steps = clock->steps;
	int64_t offset = clock->offset;
	long count =
		1 + (in_burst() ? layouts[batch.layout].largest_batch >> random() % 6
						: random() % 50);
	char sql[200];
	PGresult *result;
	int64_t id = -1;

	snprintf(sql, sizeof(sql),
			 "SELECT string_agg(int8send(id), '') FROM (SELECT snowflake_nextvals(%ld, '%s') id) s",
			 random() % 4 ? count : 1, layouts[batch.layout].name);
	batch.earliest = read_clock(CLOCK_REALTIME) / 1000000 + offset;
	batch.began = read_clock(CLOCK_MONOTONIC);
	if ((result = run(sql)) == NULL)
		return -1;
	batch.ended = read_clock(CLOCK_MONOTONIC);
	batch.latest = read_clock(CLOCK_REALTIME) / 1000000 + offset + drift;

	/* If the clock was stepped meanwhile, we cannot say what it read. */
	if (steps % 2 == 1 || steps != clock->steps)
		batch.earliest = 0;
	if (batch.earliest == 0 || drift < 0)
		batch.latest = INT64_MAX;

	batch.count = PQgetlength(result, 0, 0) / 8;
	fwrite(&batch, sizeof(batch), 1, log);
	for (int64_t i = 0; i < batch.count; i++)
	{
		memcpy(&id, PQgetvalue(result, 0, 0) + 8 * i, 8);
		id = (int64_t) be64toh(id);
		fwrite_unlocked(&id, 8, 1, log);
	}
	PQclear(result);
	return id;
}

static void
poll_rows(long layout)
{
	char sql[400];

	snprintf(sql, sizeof(sql),
			 "UPDATE polled p SET below = greatest(below, h), seen = seen + (SELECT count(*) FROM t WHERE t.layout = p.layout AND id >= below AND id < h) FROM snowflake_horizon('%s') h WHERE layout = %ld",
			 layouts[layout].name, layout);
	PQclear(run(sql));
}

int
main(int argc, char **argv)
{
	int64_t number[4 + LAYOUTS];
	const volatile FakedClock *clock;
	FILE *log;

	if (argc != 8 + LAYOUTS || (log = fopen(argv[3], "w")) == NULL)
		fail("arguments");
	for (int i = 0; i < 4 + LAYOUTS; i++)
		number[i] = strtoll(argv[4 + i], NULL, 10);
	clock = map_clock(argv[2]);
	srandom(number[0]);
	signal(SIGTERM, stop);

	while (!stopping)
	{
		long layout = random() % LAYOUTS;
		long ending = random() % 4; /* read-only, roll back, or commit */
		Batch batch = {number[1], number[2], layout,
					   .held = number[4 + layout]};
		char sql[100];
		int64_t id;

		if (PQstatus(connection) != CONNECTION_OK || random() % 100 == 0)
		{
			PQfinish(connection);
			connection = PQconnectdb(argv[1]);
			PQsetNoticeProcessor(connection, ignore_notice, NULL);
		}
		PQclear(run(ending == 0 ? "BEGIN READ ONLY" : "BEGIN"));
		id = draw(batch, number[3], clock, log);
		snprintf(sql, sizeof(sql), "INSERT INTO t VALUES (%ld, %lld)", layout,
				 (long long) id);
		if (ending > 0 && id >= 0)
			PQclear(run(sql));
		PQclear(run(ending == 1 ? "ROLLBACK" : "COMMIT"));
		if (random() % 2)
			poll_rows(random() % LAYOUTS);
		if (!in_burst())
			usleep(2000);
	}
	return ferror(log) || fclose(log) != 0;
}
