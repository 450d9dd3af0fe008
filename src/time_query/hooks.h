/*
 * hooks.h
 *		Installs our planner hooks.
 */
#ifndef SNOWFLAKE_HOOKS_H
#define SNOWFLAKE_HOOKS_H

extern void planner_hooks_init(void);

#endif
