/*
 * late_callback.c
 *		Another extension, which inserts a row just before a commit.
 *
 * Callbacks run in the reverse order of loading, so list it before snowflake.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static void
insert_late(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_PRE_COMMIT || application_name == NULL ||
		strcmp(application_name, "late") != 0)
		return;
	SPI_connect();
	PushActiveSnapshot(GetTransactionSnapshot());
	SPI_execute("INSERT INTO t DEFAULT VALUES", false, 0);
	PopActiveSnapshot();
	SPI_finish();
}

void
_PG_init(void)
{
	RegisterXactCallback(insert_late, NULL);
}
