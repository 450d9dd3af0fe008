/*
 * origin_record.h
 *		What a data directory remembers of the server that it belongs to, and
 *		the decision whether it is now a copy.  Pure.
 */
#ifndef SNOWFLAKE_ORIGIN_RECORD_H
#define SNOWFLAKE_ORIGIN_RECORD_H

/* Shards that differ by a multiple of this are taken for the same. */
#define SHARD_SET_SIZE 8192

#define MAX_PLACE_TEXT 1536

typedef struct ShardSet
{
	uint8 bits[SHARD_SET_SIZE / 8];
} ShardSet;

/* Where a server runs.  A field is zero or empty if it is not known. */
typedef struct Place
{
	uint64 system; /* the system identifier */
	uint64 device; /* of the data directory; comparable only within a boot */
	uint64 inode;
	int64 birth;	/* when the data directory was created, in ns */
	int64 recovery; /* changes whenever the server recovers from a crash */
	uint32 timeline;
	uint32 upstream; /* a hash of primary_conninfo, or 0 if that is empty */
	int32 port;
	char boot[44];
	char host[256];
	char path[1024];
} Place;

/* What is found now at the path where the directory was last seen. */
typedef enum OldPath
{
	OLD_PATH_OTHER,
	OLD_PATH_GONE,
	OLD_PATH_TWIN /* our inode and birth time, but on another device */
} OldPath;

/* The evidence that is not stored.  "This run" ends at a restart or a crash. */
typedef struct Signs
{
	bool is_standby;
	bool has_connected; /* this run has reached a primary */
	bool has_tried;		/* this run was set up to stream from one */
	bool can_restore;	/* restore_command is set */
	bool is_same_run;	/* this run has judged the record before */
	OldPath old_path;
} Signs;

/* The values are stored in the file. */
typedef enum OriginVerdict
{
	VERDICT_SAME,
	VERDICT_HEIR,	 /* a streaming standby, which takes over the own shards */
	VERDICT_WAITING, /* a standby that is a copy unless it comes to stream */
	VERDICT_MOVED,	 /* the same server, or a snapshot of a stopped one */
	VERDICT_COPY
} OriginVerdict;

/* The file's contents, in the machine's byte order and without padding. */
typedef struct OriginRecord
{
	char format[24];
	uint32 checksum; /* CRC-32C of all that follows */
	int32 standing;	 /* VERDICT_HEIR or _WAITING on a standby, else _SAME */
	Place last;		 /* where the record was last judged */
	Place home;		 /* the same, except that a standby keeps its source's */
	char source[MAX_PLACE_TEXT]; /* where it was copied from, for the log */
	ShardSet own;
	ShardSet doubted; /* own shards that a server elsewhere may use too */
	ShardSet copied;
} OriginRecord;

/* A file of format 1, which knew a place only by a line of text. */
typedef struct OriginFormat1
{
	char format[24];
	char place[MAX_PLACE_TEXT];
	char source[MAX_PLACE_TEXT];
	char standing_by; /* if set, the shards belong to "source" as well */
	ShardSet own;
	ShardSet copied;
} OriginFormat1;

extern OriginVerdict origin_judge(const OriginRecord *record,
								  const Place *here, const Signs *signs);
extern void origin_apply(OriginRecord *record, OriginVerdict verdict,
						 const Place *here, bool is_standby);
extern void origin_adopt(OriginRecord *record);
extern void origin_seal(OriginRecord *record);
extern bool origin_parse(const char *bytes, size_t size, OriginRecord *record);
extern bool origin_parse_format1(const char *bytes, size_t size,
								 const Place *here, OriginRecord *record);

static inline bool
shard_set_has(const ShardSet *set, int32 shard)
{
	uint32 bit = (uint32) shard % SHARD_SET_SIZE;

	return (set->bits[bit / 8] >> (bit % 8) & 1) != 0;
}

static inline void
shard_set_add(ShardSet *set, int32 shard)
{
	uint32 bit = (uint32) shard % SHARD_SET_SIZE;

	set->bits[bit / 8] |= 1 << (bit % 8);
}

#endif
