/*
 * wide_limit.h
 *		A rough limit for the ids whose converted time meets a bound.
 */
#ifndef SNOWFLAKE_WIDE_LIMIT_H
#define SNOWFLAKE_WIDE_LIMIT_H

#include "pure/layout.h"
#include "time_query/time_calendar.h"

extern int64 wide_limit_anywhere(const Layout *layout, const Const *bound,
								 bool is_upper, const Calendar *calendar);

#endif
