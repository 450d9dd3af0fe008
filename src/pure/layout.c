/*
 * layout.c
 *		The layouts that have a name.
 */
#include "c.h"

#include "pure/layout.h"

/* Stored ids and schemas depend on these: an entry can never change. */
const Preset layout_presets[] =
	{{"standard", {INT64CONST(1735689600000), 1, 41, 10, 12, 5, false, 0}},
	 {"twitter", {INT64CONST(1288834974657), 1, 41, 10, 12, 5, false, 0}},
	 {"discord", {INT64CONST(1420070400000), 1, 41, 10, 12, 5, false, 0}},
	 {"instagram", {INT64CONST(1314220021721), 1, 40, 13, 10, 0, false, 0}},
	 {"sonyflake", {INT64CONST(1409529600000), 10, 39, 16, 8, 0, true, 0}},
	 {"sonyflake_v2", {INT64CONST(1735689600000), 10, 39, 16, 8, 0, true, 0}},
	 {"mastodon", {0, 1, 47, 0, 16, 0, false, 0}},
	 {"pgedge", {INT64CONST(1672531200000), 1, 41, 10, 12, 0, false, 0}},
	 {"js53", {INT64CONST(1735689600000), 1, 41, 5, 7, 0, false, 0}},
	 {NULL, {0}}};

const Preset *
find_preset(const char *name)
{
	for (const Preset *preset = layout_presets; preset->name; preset++)
		if (same_word(name, preset->name))
			return preset;
	return NULL;
}
