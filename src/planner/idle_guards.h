/*
 * idle_guards.h
 *		Spares a large scan its guard, if the table has no counter id.
 */
#ifndef SNOWFLAKE_IDLE_GUARDS_H
#define SNOWFLAKE_IDLE_GUARDS_H

extern void idle_guards_init(void);

#endif
