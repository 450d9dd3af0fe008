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

extern void claim_attach(void);
extern Claim claim_current(void);
extern bool claim_problem(char problem[MAX_PROBLEM_TEXT]);
extern void claim_request(void);
extern void claim_serve(void);
extern void claim_publish(const Claim *claim, const char *problem);

#endif
