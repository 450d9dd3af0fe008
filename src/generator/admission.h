/*
 * admission.h
 *		Decides whether a call may draw an id now, must wait, or fails.
 */
#ifndef SNOWFLAKE_ADMISSION_H
#define SNOWFLAKE_ADMISSION_H

#include "pure/cursor.h"
#include "state/claim.h"
#include "state/database_mark.h"
#include "state/mark_file.h"

/* A backend's copy of the shared limits, good for one version of the gate. */
typedef struct Limits
{
	uint64 version;
	DatabaseMark database;
	int64 floor; /* the highest of all floors */
	uint32 lane; /* from cursor_lane() */
	FileMark file;
	Claim claim;
} Limits;

typedef struct Admission
{
	int32 shard; /* -1: a lease is on its way */
	int64 now;
	Step step;		/* to issue or to wait; any other verdict is raised */
	bool unclaimed; /* the step has to wait for a lease */
} Admission;

/* What a call has waited for so far.  Sleeps are in ms. */
typedef struct Waited
{
	int64 for_claim;
	int64 for_clock;
	uint64 position;  /* the one that for_clock was spent on */
	bool for_mark;	  /* has it had the file's mark renewed? */
	int64 mark_clock; /* the clock reading for which it last did */
} Waited;

extern void admission_attach(void);
extern void admission_decide(const Layout *layout, int64 requested,
							 Limits *limits, Waited *waited,
							 Admission *admission);

#endif
