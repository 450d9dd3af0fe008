/*
 * epoch.h
 *		A layout's epoch as text.  Pure.
 */
#ifndef SNOWFLAKE_EPOCH_H
#define SNOWFLAKE_EPOCH_H

#include "pure/scan.h"

#define MAX_EPOCH_TEXT 64

extern bool epoch_parse(const char *text, int64 *epoch, Cause *cause);
extern void epoch_format(int64 epoch, char text[MAX_EPOCH_TEXT]);

#endif
