/*
 * snowflake.c
 *		64-bit, time-ordered ids that are unique across clusters.
 *
 * docs/design.md says how the parts fit together.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "common/compat.h"
#include "common/settings.h"
#include "common/version.h"
#include "catalog/layout_switch.h"
#include "catalog/our_function.h"
#include "state/claim.h"
#include "state/cursor_table.h"
#include "state/database_mark.h"
#include "state/gate.h"
#include "state/mark_file.h"
#include "state/shmem.h"
#include "state/slot.h"
#include "shard/host.h"
#include "shard/origin.h"
#include "lease/lease.h"
#include "lease/survey.h"
#include "horizon/pending.h"
#include "horizon/prepared.h"
#include "generator/admission.h"
#include "generator/ddl_checks.h"
#include "generator/generator.h"
#include "generator/utility.h"
#include "decode/left_out.h"
#include "time_query/hooks.h"

SNOWFLAKE_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static void attach_all(void);
static void end_transaction(XactEvent event, void *arg);

void
_PG_init(void)
{
	/* A cancel half way would leave the session unable to load us again. */
	HOLD_INTERRUPTS();
	planner_hooks_init();
	our_function_init();
	layout_switch_init();
	left_out_init();
	settings_init();
	shmem_init(attach_all);
	utility_init();
	ddl_checks_init();
	RegisterXactCallback(end_transaction, NULL);
	if (settings.preloaded)
	{
		host_init();
		lease_init();
		origin_init();
	}
	RESUME_INTERRUPTS();
}

static void
attach_all(void)
{
	gate_attach();
	cursor_table_attach();
	slot_attach();
	prepared_attach();
	mark_file_attach();
	database_mark_attach();
	origin_attach();
	claim_attach();
	survey_attach();
	admission_attach();
}

/* The generator follows the sync, so that its mark covers every id drawn. */
static void
end_transaction(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT)
		database_mark_outlast_sync();
	generator_end_transaction(event == XACT_EVENT_PRE_COMMIT ||
							  event == XACT_EVENT_PRE_PREPARE);
	pending_end_transaction(event);
}
