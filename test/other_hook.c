/*
 * other_hook.c
 *		Another extension that uses our planner hook, for test/t/planner.pl.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"

#include "common/compat.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static RelationHook next;

static void
announce(RELATION_HOOK_PARAMETERS)
{
	/* Citus keeps two integers here, in a field that only VALUES uses. */
	planner_rt_fetch(rel->relid, root)->values_lists = list_make2_int(1, 2);
	elog(NOTICE, "the other hook ran");
	if (next)
		next(RELATION_HOOK_ARGUMENTS);
}

void
_PG_init(void)
{
	next = relation_hook;
	relation_hook = announce;
}
