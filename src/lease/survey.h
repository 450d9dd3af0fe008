/*
 * survey.h
 *		The shards that are taken, as the lease worker last saw them.
 */
#ifndef SNOWFLAKE_SURVEY_H
#define SNOWFLAKE_SURVEY_H

/* Only this many of snowflake.lease_shards are looked at. */
#define MAX_SURVEYED 4096

/* It fits into a coordinator's value, after the owner. */
#define MAX_HOLDER_TEXT 136

typedef struct TakenShard
{
	int32 shard;
	bool is_ours;
	int64 until;
	char holder[MAX_HOLDER_TEXT]; /* empty if unknown */
} TakenShard;

typedef struct Survey
{
	int count;
	bool is_full; /* is no shard free? */
	TakenShard taken[MAX_SURVEYED];
} Survey;

extern void survey_attach(void);
extern void survey_publish(const Survey *survey);
extern Survey *survey_current(void);

#endif
