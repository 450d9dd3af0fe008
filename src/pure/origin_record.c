/*
 * origin_record.c
 *		Decides whether a data directory is a copy of another server's.
 *
 * A wrong "copy" stops a healthy server, and a wrong "same" lets two servers
 * issue the same ids.  No single sign avoids both mistakes.  A directory's
 * inode and birth time change in every copy of its files, but not in a
 * snapshot of its disk.  A host name changes whenever a container is made
 * again.  So the rules combine the signs; docs/copies.md lists what they miss.
 */
#include "c.h"

#include "pure/origin_record.h"
#include "pure/scan.h"

#define FORMAT_1 "snowflake origin 1"
#define FORMAT_2 "snowflake origin 2"

#define SAME_TEXT(field) (strcmp(then->field, here->field) == 0)

static void describe(const Place *place, char text[MAX_PLACE_TEXT]);
static bool streams(const OriginRecord *record, const Place *here,
					const Signs *signs);
static bool is_same_server(const Place *then, const Place *here,
						   const Signs *signs);
static bool has_moved(const Place *then, const Place *here,
					  const Signs *signs);
static bool is_same_host(const Place *then, const Place *here);
static bool is_same_directory(const Place *then, const Place *here);
static void add_all(ShardSet *to, const ShardSet *from);
static uint32 checksum(const OriginRecord *record);

OriginVerdict
origin_judge(const OriginRecord *record, const Place *here, const Signs *signs)
{
	const Place *last = &record->last;
	bool has_stayed = is_same_server(last, here, signs);
	bool was_waiting = record->standing == VERDICT_WAITING;

	if (last->system != here->system)
		return VERDICT_COPY;

	/* A standby's backup may be restored in the place of its primary. */
	if (record->standing != VERDICT_SAME &&
		is_same_server(&record->home, here, signs))
		return VERDICT_HEIR;

	/*
	 * A standby that had no primary may have been promoted without our seeing
	 * it.  Then neither it nor a standby of it may inherit the shards.
	 */
	if (was_waiting && last->upstream == 0 && !signs->is_same_run &&
		(!has_stayed || here->timeline > last->timeline))
		return VERDICT_COPY;

	if (streams(record, here, signs))
		return VERDICT_HEIR;
	if (!was_waiting && has_stayed)
		return VERDICT_SAME;
	if (!was_waiting && has_moved(last, here, signs))
		return VERDICT_MOVED;
	return signs->is_standby ? VERDICT_WAITING : VERDICT_COPY;
}

/* No verdict takes a shard out of the copied ones: only origin_adopt() does. */
void
origin_apply(OriginRecord *record, OriginVerdict verdict, const Place *here,
			 bool is_standby)
{
	if (verdict >= VERDICT_WAITING && *record->home.path != '\0')
		describe(&record->home, record->source);
	if (verdict == VERDICT_MOVED)
		record->doubted = record->own;
	if (verdict == VERDICT_COPY)
	{
		add_all(&record->copied, &record->own);
		record->own = record->doubted = (ShardSet){0};
	}

	if (!is_standby || verdict == VERDICT_COPY)
		record->standing = VERDICT_SAME;
	else if (verdict == VERDICT_HEIR || verdict == VERDICT_WAITING)
		record->standing = verdict;
	record->last = *here;
	if (record->standing == VERDICT_SAME)
		record->home = *here;
}

/* An operator has said that no other server uses any of the shards. */
void
origin_adopt(OriginRecord *record)
{
	add_all(&record->own, &record->copied);
	record->copied = record->doubted = (ShardSet){0};
	if (record->standing == VERDICT_WAITING)
		record->standing = VERDICT_HEIR;
}

/* Makes the record ready to be written. */
void
origin_seal(OriginRecord *record)
{
	strlcpy(record->format, FORMAT_2, sizeof(record->format));
	record->checksum = checksum(record);
}

bool
origin_parse(const char *bytes, size_t size, OriginRecord *record)
{
	if (size != sizeof(*record) ||
		memcmp(bytes, FORMAT_2, sizeof(FORMAT_2)) != 0)
		return false;
	memcpy(record, bytes, size);
	return record->checksum == checksum(record);
}

/*
 * Converts a file of format 1, which knows a place only by its host name, path
 * and port.  If any of those has changed, the server is taken to be elsewhere.
 */
bool
origin_parse_format1(const char *bytes, size_t size, const Place *here,
					 OriginRecord *record)
{
	OriginFormat1 old;
	char text[MAX_PLACE_TEXT];
	bool has_left;

	if (size != sizeof(old) || memcmp(bytes, FORMAT_1, sizeof(FORMAT_1)) != 0)
		return false;
	memcpy(&old, bytes, size);
	old.place[MAX_PLACE_TEXT - 1] = old.source[MAX_PLACE_TEXT - 1] = '\0';
	describe(here, text);
	has_left = strcmp(old.place, text) != 0 &&
			   !(old.standing_by && strcmp(old.source, text) == 0);

	*record =
		(OriginRecord){.last = *here, .own = old.own, .copied = old.copied};
	strlcpy(record->source,
			has_left && !old.standing_by ? old.place : old.source,
			MAX_PLACE_TEXT);

	/* No server is found at this place, or promoted from this timeline. */
	if (has_left)
		record->last =
			(Place){.system = here->system, .timeline = PG_UINT32_MAX};
	record->home = record->last;
	return true;
}

static void
describe(const Place *place, char text[MAX_PLACE_TEXT])
{
	snprintf(text, MAX_PLACE_TEXT, "host \"%s\", directory \"%s\", port %d",
			 place->host, place->path, place->port);
}

/*
 * Is this a standby that streams, or was it promoted from one?  The file
 * standby.signal proves nothing, since Patroni starts any directory as a
 * standby.  Nor does a primary_conninfo that the source had too, since a
 * promoted server keeps that setting and hands it on to its copies.
 */
static bool
streams(const OriginRecord *record, const Place *here, const Signs *signs)
{
	if (signs->has_connected)
		return true;
	if (signs->has_tried)
		return here->upstream == 0 || here->upstream != record->home.upstream;

	/*
	 * Without preloading we may first be asked after a promotion and a
	 * restart.  A new timeline comes from a promotion or from an archive
	 * recovery, and the latter needs a restore_command.
	 */
	return here->timeline > record->last.timeline && !signs->can_restore &&
		   here->upstream != 0 && here->upstream != record->last.upstream;
}

static bool
is_same_server(const Place *then, const Place *here, const Signs *signs)
{
	bool is_in_place = is_same_host(then, here) && SAME_TEXT(path) &&
					   then->port == here->port;

	/*
	 * Within a boot, a restore in place keeps the address, and a directory
	 * keeps its device.  A snapshot that is mounted beside it has neither.
	 */
	if (SAME_TEXT(boot))
		return is_in_place ||
			   (is_same_directory(then, here) && then->device == here->device);

	/* An inode alone is weak evidence, since new disks hand out the same. */
	if (here->birth == 0)
		return is_in_place && is_same_directory(then, here);
	return is_same_host(then, here) && is_same_directory(then, here) &&
		   signs->old_path != OLD_PATH_TWIN;
}

/*
 * A snapshot or a backup of a running server has to recover.  A directory that
 * did not was stopped cleanly, and has either gone to another host with its
 * disk, or to another disk of this host, leaving nothing behind.
 */
static bool
has_moved(const Place *then, const Place *here, const Signs *signs)
{
	if (here->recovery == 0 || then->recovery != here->recovery)
		return false;
	if (!is_same_host(then, here))
		return here->birth != 0 && is_same_directory(then, here) &&
			   signs->old_path != OLD_PATH_TWIN;
	return SAME_TEXT(boot) && then->port == here->port &&
		   signs->old_path == OLD_PATH_GONE;
}

/* "db" is "db.example.org", but "db.east" is not "db.west". */
static bool
is_same_host(const Place *then, const Place *here)
{
	size_t length = strcspn(here->host, ".");

	return SAME_TEXT(host) || (strcspn(then->host, ".") == length &&
							   strncmp(then->host, here->host, length) == 0 &&
							   then->host[length] != here->host[length]);
}

static bool
is_same_directory(const Place *then, const Place *here)
{
	return then->inode == here->inode && then->birth == here->birth;
}

static void
add_all(ShardSet *to, const ShardSet *from)
{
	for (size_t i = 0; i < sizeof(to->bits); i++)
		to->bits[i] |= from->bits[i];
}

static uint32
checksum(const OriginRecord *record)
{
	size_t start = offsetof(OriginRecord, standing);

	return checksum_of((const char *) record + start, sizeof(*record) - start);
}
