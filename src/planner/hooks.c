/*
 * hooks.c
 *		Installs our planner hooks.
 */
#include "postgres.h"

#include "planner/hooks.h"
#include "planner/time_rewrite.h"

void
planner_hooks_init(void)
{
	time_rewrite_init();
}
