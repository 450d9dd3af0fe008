/*
 * mark_upkeep.h
 *		Writes of the database's mark by transactions that draw no id.
 */
#ifndef SNOWFLAKE_MARK_UPKEEP_H
#define SNOWFLAKE_MARK_UPKEEP_H

extern void mark_upkeep_init(void);

#endif
