/*
 * host.h
 *		Shards derived from the host's name or address.
 */
#ifndef SNOWFLAKE_HOST_H
#define SNOWFLAKE_HOST_H

#include "pure/scan.h"

/* The name's number or the whole address; else -1, with a cause. */
extern int64 host_number;
extern Cause host_cause;

/* Why the address may not be this host's alone; empty if there is no doubt. */
extern Cause host_doubt;

#define HOST_DOUBT_HINT                                                       \
	"Set snowflake.ip_network to the network in which each host's address is its own, and restart the server."

extern void host_init(void);

#endif
