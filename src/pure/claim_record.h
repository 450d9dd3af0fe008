/*
 * claim_record.h
 *		A claim as the coordinator stores it.  Pure.
 */
#ifndef SNOWFLAKE_CLAIM_RECORD_H
#define SNOWFLAKE_CLAIM_RECORD_H

#define MAX_RECORD_TEXT 160

typedef struct ClaimRecord
{
	int64 shard;
	int64 from;
	int64 until;
	int64 owner; /* a random number below OWNER_END; 0: released */
} ClaimRecord;

#define OWNER_END (INT64CONST(1) << 59)

extern void claim_record_format(const ClaimRecord *record,
								char text[MAX_RECORD_TEXT]);
extern bool claim_record_parse(const char *text, ClaimRecord *record);

#endif
