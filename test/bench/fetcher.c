/*
 * fetcher.c
 *		fetcher default | redis SOCKET | tickets CONNINFO CONNINFO
 *
 * Inserts rows one at a time for a second, and prints how many.  Each id comes
 * from the column's default, or is first fetched from Redis, or from two
 * ticket servers in turn.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include <libpq-fe.h>

static void
require(int condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "fetcher: %s\n", what);
	exit(1);
}

static PGconn *
connect_for(const char *conninfo, const char *statement)
{
	PGconn *connection = PQconnectdb(conninfo);

	PQclear(PQprepare(connection, "", statement, 0, NULL));
	return connection;
}

/* Runs the connection's statement, and leaves the id that it returns. */
static void
execute(PGconn *connection, int parameters, char id[32])
{
	const char *values[] = {id};
	PGresult *result =
		PQexecPrepared(connection, "", parameters, values, NULL, NULL, 0);

	require(PQntuples(result) == 1, PQerrorMessage(connection));
	snprintf(id, 32, "%s", PQgetvalue(result, 0, 0));
	PQclear(result);
}

static double
seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

int
main(int argc, char **argv)
{
	PGconn *table =
		connect_for("", argc == 2
							? "INSERT INTO fetched DEFAULT VALUES RETURNING id"
							: "INSERT INTO fetched VALUES ($1) RETURNING id");
	PGconn *tickets[2] = {NULL};
	struct sockaddr_un address = {AF_UNIX};
	int redis = socket(AF_UNIX, SOCK_STREAM, 0);
	long rows = 0;

	if (argc == 3)
	{
		snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[2]);
		require(connect(redis, (struct sockaddr *) &address,
						sizeof(address)) == 0,
				"no Redis");
	}
	for (int i = 0; argc == 4 && i < 2; i++)
		tickets[i] = connect_for(argv[2 + i],
								 "UPDATE ticket SET id = id + 2 RETURNING id");

	for (double end = seconds() + 1; seconds() < end; rows++)
	{
		char id[32] = "";

		/* Its reply is a colon, the number and a line end. */
		if (argc == 3)
		{
			require(write(redis, "INCR id\r\n", 9) == 9 &&
						read(redis, id, sizeof(id) - 1) > 0,
					"no reply from Redis");
			id[0] = ' ';
		}
		if (argc == 4)
			execute(tickets[rows % 2], 0, id);
		execute(table, argc > 2, id);
	}
	printf("%ld\n", rows);
	return 0;
}
