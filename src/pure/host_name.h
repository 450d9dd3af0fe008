/*
 * host_name.h
 *		The shard that a host's name stands for.  Pure.
 */
#ifndef SNOWFLAKE_HOST_NAME_H
#define SNOWFLAKE_HOST_NAME_H

#include "pure/scan.h"

extern bool host_name_parse(const char *name, int64 *shard, Cause *cause);

#endif
