/*
 * hooks.c
 *		Our planner hooks.  Each returns at once from a statement that has no
 *		call of a decoder.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "utils/guc.h"

#include "common/compat.h"
#include "planner/decoder_support.h"
#include "planner/forgotten_layout.h"
#include "planner/hooks.h"
#include "planner/stored_calls.h"
#include "planner/time_order.h"
#include "planner/time_rewrite.h"

static bool enable_time_rewrite = true;
static RelationHook previous_relation_hook;
static create_upper_paths_hook_type previous_upper_hook;

static void notice_relation(RELATION_HOOK_PARAMETERS);
static void notice_stage(PlannerInfo *root, UpperRelationKind stage,
						 RelOptInfo *input, RelOptInfo *output, void *extra);

void
planner_hooks_init(void)
{
	DefineCustomBoolVariable("snowflake.enable_time_rewrite",
							 "Lets the planner use an id in place of its time, in conditions and for order.",
							 NULL, &enable_time_rewrite, true, PGC_USERSET,
							 GUC_EXPLAIN | GUC_ALLOW_IN_PARALLEL, NULL, NULL,
							 NULL);
	previous_relation_hook = relation_hook;
	relation_hook = notice_relation;
	previous_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = notice_stage;
	stored_calls_init();
}

static void
notice_relation(RELATION_HOOK_PARAMETERS)
{
	if (previous_relation_hook)
		previous_relation_hook(RELATION_HOOK_ARGUMENTS);

	/* CREATE INDEX and CLUSTER consult the planner without a join tree. */
	if (!statement_uses_decoder() || !enable_time_rewrite ||
		rel->rtekind != RTE_RELATION || root->parse->jointree == NULL)
		return;

	time_rewrite_conditions(root, rel);
	if (rel->reloptkind == RELOPT_BASEREL)
		time_order_rewrite(root, rel);
}

/* Every level of a query ends with this stage, even one that has no table. */
static void
notice_stage(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
			 RelOptInfo *output, void *extra)
{
	if (previous_upper_hook)
		previous_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL && statement_uses_decoder())
		forgotten_layout_check(root, (Node *) root->parse);
}
