/*
 * layout_switch.h
 *		Has this database switched on other layouts than 'standard'?
 */
#ifndef SNOWFLAKE_LAYOUT_SWITCH_H
#define SNOWFLAKE_LAYOUT_SWITCH_H

#include "pure/layout.h"

extern void layout_switch_init(void);
extern bool layout_switch_is_on(void);
extern void layout_switch_check(const Layout *layout);

/* Raise an error unless ids of this layout may be made in this database. */
static inline void
layout_switch_require(const Layout *layout)
{
	if (!layout_equal(layout, STANDARD_LAYOUT))
		layout_switch_check(layout);
}

#endif
