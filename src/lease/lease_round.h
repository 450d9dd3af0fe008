/*
 * lease_round.h
 *		One conversation with one member of the coordinator.
 */
#ifndef SNOWFLAKE_LEASE_ROUND_H
#define SNOWFLAKE_LEASE_ROUND_H

#include "state/claim.h"
#include "lease/coordinator.h"
#include "lease/survey.h"

/* A request that takes longer ends the process that made it, by SIGALRM. */
#define REQUEST_SECONDS 3

extern void lease_round_connect(const Coordinator *module,
								const Address *address, int member);
extern bool lease_round_claim(Lease *lease, int64 until);
extern void lease_round_release(Lease *lease, int64 mark);
extern void lease_round_survey(const Lease *lease, Survey *survey);

#endif
