/*
 * layout_names.h
 *		The presets, and the keys of a layout's text.  Pure.
 */
#ifndef SNOWFLAKE_LAYOUT_NAMES_H
#define SNOWFLAKE_LAYOUT_NAMES_H

#include "pure/layout.h"

typedef enum Key
{
	KEY_EPOCH,
	KEY_TICK,
	KEY_TIME,
	KEY_SHARD,
	KEY_SEQUENCE,
	KEY_DATACENTER,
	KEY_WORKER,
	KEY_ORDER,
	KEY_COUNT
} Key;

extern const char *const key_names[KEY_COUNT];

extern const Preset *find_preset(const char *name);
extern bool same_word(const char *typed, const char *word);

#endif
