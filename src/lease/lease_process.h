/*
 * lease_process.h
 *		Runs a round with the coordinator in a process of its own.
 */
#ifndef SNOWFLAKE_LEASE_PROCESS_H
#define SNOWFLAKE_LEASE_PROCESS_H

#include "lease/lease_round.h"

typedef enum Errand
{
	ERRAND_CLAIM,
	ERRAND_RELEASE,
	ERRAND_SURVEY
} Errand;

extern bool lease_process_run(Errand errand, int64 time,
							  const Address *address, int member, Lease *lease,
							  char problem[MAX_PROBLEM_TEXT]);

#endif
