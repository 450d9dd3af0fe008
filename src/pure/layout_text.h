/*
 * layout_text.h
 *		What the layout parser shares with layout_advice.c.
 */
#ifndef SNOWFLAKE_LAYOUT_TEXT_H
#define SNOWFLAKE_LAYOUT_TEXT_H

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

/* What the text said that the layout itself does not keep. */
typedef struct Typed
{
	int items;
	int place[KEY_COUNT]; /* which item had the key, from 1; 0 if none */
	uint8 worker_bits;
	size_t epoch_digits; /* 0 unless the epoch was a number */
} Typed;

extern const char *const key_names[KEY_COUNT];

extern const Preset *find_preset(const char *name);
extern bool refuse_bare_item(const char *item, bool first, Cause *cause);
extern bool refuse_key(const char *name, const char *value, Cause *cause);
extern void note_doubts(const Typed *typed, const Layout *layout,
						Cause *cause);

#endif
