/*
 * plan.h
 *		What a backend may draw just now, and if nothing, why.
 */
#ifndef SNOWFLAKE_PLAN_H
#define SNOWFLAKE_PLAN_H

#include "claim.h"
#include "cursor.h"
#include "mark_file.h"

/* A backend's copy of the shared limits, good for one version of the gate. */
typedef struct Limits
{
	uint64 version; /* 0: none; read the database's mark again */
	int64 database_floor;
	int64 floor; /* the highest of all floors */
	FileMark file;
	Claim claim;
} Limits;

typedef struct Plan
{
	int32 shard; /* -1: a lease is on its way */
	int64 now;
	Step step;		/* to issue or to wait; any other verdict is raised */
	bool unclaimed; /* the step has to wait for a lease */
} Plan;

/* How long a call has slept so far, in ms. */
typedef struct Waited
{
	int64 for_claim;
	int64 for_clock;
	uint64 position; /* the one that for_clock was spent on */
} Waited;

extern void plan_attach(void);
extern void plan_draw(const Layout *layout, int64 named, Limits *limits,
					  Waited *waited, Plan *plan);

#endif
