/*
 * claim.h
 *		The leased shard, as the lease worker publishes it to backends.
 */
#ifndef SNOWFLAKE_CLAIM_H
#define SNOWFLAKE_CLAIM_H

#define MAX_PROBLEM_TEXT 400

/* "This shard is ours for id times from 'from' and before 'until'." */
typedef struct Claim
{
	int32 shard; /* -1: none; within the datacenter, if there is one */
	int32 datacenter;
	int64 from;
	int64 until;
} Claim;

#define NO_CLAIM ((Claim){.shard = -1})

/*
 * A claim, with the owner numbers that prove the coordinator's record to be
 * ours.  The record may bear either number.  Each confirmed write uses a new
 * number, so even a clone of our memory soon finds that the record is no
 * longer its own.
 */
typedef struct Lease
{
	Claim claim;
	int64 owner;	  /* of our last confirmed write; 0: none */
	int64 next_owner; /* of any write since, which may or may not have landed */
	int64 crashes;	  /* how many the claim has outlived */
} Lease;

extern void claim_attach(void);
extern Claim claim_current(void);
extern bool claim_problem(char problem[MAX_PROBLEM_TEXT]);
extern const char *claim_problem_for_user(const char *problem);
extern void claim_request(void);
extern Lease claim_serve(void);
extern void claim_prepare(int64 next_owner);
extern void claim_publish(const Lease *lease, const char *problem);

#endif
