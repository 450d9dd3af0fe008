/*
 * decoder_support.h
 *		What the planner's hooks learn from the decoders' support function.
 */
#ifndef SNOWFLAKE_DECODER_SUPPORT_H
#define SNOWFLAKE_DECODER_SUPPORT_H

#include "access/xact.h"
#include "nodes/primnodes.h"

/* The start of the last statement to plan a call of a decoder. */
extern TimestampTz decoder_seen_at;

/* If not, the hooks have nothing to do. */
static inline bool
statement_uses_decoder(void)
{
	return decoder_seen_at == GetCurrentStatementStartTimestamp();
}

extern const char *left_out_of(const Node *node);

#endif
