/*
 * warn_once.c
 *		Keeps a warning that has one cause from being repeated.
 *
 * A cast may run for every row, so a statement gives each warning once.  An
 * application may send that statement all day, so after a session's first
 * warnings the rest go to the client alone, and not to the server's log.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"

#include "common/warn_once.h"

/* How many warnings one statement gives, and one session logs. */
#define MAX_WARNINGS 10

void
warn_once(int sqlstate, const char *message, const char *detail,
		  const char *hint)
{
	static TimestampTz statement;
	static uint32 hashes[MAX_WARNINGS];
	static int warned;
	static int logged;
	uint32 hash =
		hash_bytes((const unsigned char *) message, (int) strlen(message));
	int level = logged < MAX_WARNINGS ? WARNING : WARNING_CLIENT_ONLY;

	if (statement != GetCurrentStatementStartTimestamp())
		warned = 0;
	statement = GetCurrentStatementStartTimestamp();
	if (warned == MAX_WARNINGS)
		return;
	for (int i = 0; i < warned; i++)
		if (hashes[i] == hash)
			return;
	hashes[warned++] = hash;
	if (level == WARNING)
		logged++;

	ereport(level, errcode(sqlstate), errmsg("%s", message),
			errdetail("%s", detail), errhint("%s", hint));
}
