/*
 * layout_advice.h
 *		Guesses what the author of a wrong or doubtful layout text meant. Pure.
 */
#ifndef SNOWFLAKE_LAYOUT_ADVICE_H
#define SNOWFLAKE_LAYOUT_ADVICE_H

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

/* What the text said that the layout itself does not keep. */
typedef struct Typed
{
	int items;
	int place[KEY_COUNT]; /* which item had the key, from 1; 0 if none */
	uint8 worker_bits;
	size_t epoch_digits; /* 0 unless the epoch was a number */
} Typed;

extern bool refuse_bare_item(const char *item, bool first, Cause *cause);
extern bool refuse_key(const char *name, const char *value, Cause *cause);
extern void note_doubts(const Typed *typed, const Layout *layout,
						Cause *doubt);

#endif
