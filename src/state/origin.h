/*
 * origin.h
 *		Notices that this data directory is a copy of another server's.
 */
#ifndef SNOWFLAKE_ORIGIN_H
#define SNOWFLAKE_ORIGIN_H

#include "common/settings.h"

#define COPY_MESSAGE                                                          \
	"this server is a copy of another that used snowflake shard %d"
#define COPY_HINT                                                             \
	"If the other server may still run, give this one another shard. If not, run snowflake_accept_copy()."

/* Shards that differ by a multiple of this are taken for the same. */
#define SHARD_SET_SIZE 8192

typedef struct ShardSet
{
	uint8 bits[SHARD_SET_SIZE / 8];
} ShardSet;

/* The file's contents.  It has only bytes, and so is the same on any machine. */
typedef struct OriginFile
{
	char format[24];
	char place[1536];  /* the host, directory and port that "own" belongs to */
	char source[1536]; /* and those where it generated before */
	char standing_by; /* have we taken over from "source", but not generated? */
	ShardSet own;
	ShardSet copied;
} OriginFile;

/* The origin's lock guards it, but a set may be read without. */
typedef struct Origin
{
	OriginFile file;
	ShardSet used; /* in this run of the server */
	bool reported;
} Origin;

extern Origin *origin;

extern void origin_attach(void);
extern bool origin_is_copy(int32 shard);
extern void origin_check(int32 shard);
extern void origin_record(int32 shard, bool is_own_shard);
extern void origin_accept(void);

static inline bool
shard_set_has(const ShardSet *set, int32 shard)
{
	uint32 bit = (uint32) shard % SHARD_SET_SIZE;

	return (set->bits[bit / 8] >> (bit % 8) & 1) != 0;
}

/* May the hot path draw from this shard, without a check or a record? */
static inline bool
origin_allows(int32 shard)
{
	return shard_set_has(&origin->used, shard) &&
		   (settings.on_copy != ON_COPY_REFUSE ||
			!shard_set_has(&origin->file.copied, shard));
}

#endif
