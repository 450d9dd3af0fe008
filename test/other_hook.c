/*
 * other_hook.c
 *		Another extension that uses our planner hook, for test/t/planner.pl.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/plancat.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static get_relation_info_hook_type next;

static void
announce(PlannerInfo *root, Oid table, bool inherited, RelOptInfo *rel)
{
	elog(NOTICE, "the other hook ran");
	if (next)
		next(root, table, inherited, rel);
}

void
_PG_init(void)
{
	next = get_relation_info_hook;
	get_relation_info_hook = announce;
}
