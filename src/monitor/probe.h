/*
 * probe.h
 *		Asks the generator what a call would get.
 */
#ifndef SNOWFLAKE_PROBE_H
#define SNOWFLAKE_PROBE_H

#include "pure/layout.h"

extern ErrorData *probe_error(const Layout *layout, int64 requested,
							  bool once_promoted, int64 *floor);

#endif
