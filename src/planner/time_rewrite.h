/*
 * time_rewrite.h
 *		Where the planner lets us turn conditions on time into ones on the id.
 */
#ifndef SNOWFLAKE_TIME_REWRITE_H
#define SNOWFLAKE_TIME_REWRITE_H

extern void time_rewrite_init(void);

#endif
