/*
 * origin.h
 *		Stops a copy of a server from drawing from its source's shards.
 */
#ifndef SNOWFLAKE_ORIGIN_H
#define SNOWFLAKE_ORIGIN_H

#include "pure/origin_record.h"
#include "common/settings.h"

#define ORIGIN_FILE "snowflake.origin"

/* The origin's lock guards this, but a bit or a flag may be read without it. */
typedef struct Origin
{
	ShardSet cleared; /* the used shards that are not copied */
	ShardSet used;	  /* in this run of the server */
	OriginRecord record;
	bool is_judged;	 /* the record has been read and judged in this run */
	bool is_final;	 /* and that was after the end of recovery */
	bool is_damaged; /* the file is unreadable, so all shards count as copied */
	bool is_unsaved; /* the record has changed since the file was written */
	bool is_reported;
} Origin;

typedef enum Ownership
{
	SHARD_UNUSED,
	SHARD_OWN,
	SHARD_DOUBTED, /* it generates, but snowflake_check() warns */
	SHARD_COPIED
} Ownership;

extern Origin *origin;

extern void origin_init(void);
extern PGDLLEXPORT void snowflake_watcher_main(Datum arg);
extern void origin_attach(void);
extern Ownership origin_ownership(int32 shard);
extern char *origin_problem(int32 shard);
extern char *origin_hint(bool is_settable);
extern void origin_check(int32 shard, bool is_settable);
extern void origin_record(int32 shard, bool is_own_shard);
extern void origin_accept(void);
extern bool origin_is_saved(void);

/* May the hot path draw from this shard, without a check or a record? */
static inline bool
origin_allows(int32 shard)
{
	return shard_set_has(&origin->cleared, shard) ||
		   (settings.on_copy != ON_COPY_REFUSE &&
			shard_set_has(&origin->used, shard));
}

#endif
