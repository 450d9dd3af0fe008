/*
 * lease_round.h
 *		One conversation with one member of the coordinator.
 */
#ifndef SNOWFLAKE_LEASE_ROUND_H
#define SNOWFLAKE_LEASE_ROUND_H

#include "pure/address.h"
#include "state/claim.h"

/* A request that takes longer ends the process that made it, by SIGALRM. */
#define REQUEST_SECONDS 3

/*
 * A stored claim is ours if it bears either owner.  Each confirmed write has
 * a new one, so that even a clone of our memory soon finds it is not us.
 */
typedef struct Lease
{
	Claim claim;
	int64 owner;	  /* of our last confirmed write; 0: none */
	int64 next_owner; /* of any write since, which may or may not have landed */
} Lease;

extern void lease_round_connect(const Address *address, int member);
extern bool lease_round_claim(Lease *lease, int64 until);
extern void lease_round_release(Lease *lease, int64 mark);

#endif
