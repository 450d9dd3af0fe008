/*
 * snowflake.c
 *		64-bit, time-ordered ids that are unique across clusters.
 *
 * Loaded on demand, the library only decodes.  Generating needs shared
 * memory, and so shared_preload_libraries.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "claim.h"
#include "compat.h"
#include "cursor_table.h"
#include "database_mark.h"
#include "gate.h"
#include "generator.h"
#include "host.h"
#include "lease.h"
#include "mark_file.h"
#include "nextval.h"
#include "plan.h"
#include "settings.h"
#include "shared.h"
#include "slot.h"
#include "time_rewrite.h"

SNOWFLAKE_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static void attach_all(void);

void
_PG_init(void)
{
	time_rewrite_init();
	if (!process_shared_preload_libraries_in_progress)
		return;

	settings_init();
	MarkGUCPrefixReserved("snowflake");
	shared_init(attach_all);
	host_init();
	lease_init();
	generator_init();
	nextval_init();
}

static void
attach_all(void)
{
	gate_attach();
	cursor_table_attach();
	slot_attach();
	mark_file_attach();
	database_mark_attach();
	claim_attach();
	plan_attach();
}
