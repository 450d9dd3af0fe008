/*
 * host.h
 *		Shards derived from the host's name or address.
 */
#ifndef SNOWFLAKE_HOST_H
#define SNOWFLAKE_HOST_H

#include "pure/scan.h"

/* The name's number or the whole address.  If it is -1, the cause says why. */
extern int64 host_number;
extern Cause host_cause;

extern void host_init(void);

#endif
