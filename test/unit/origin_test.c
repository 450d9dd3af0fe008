/*
 * origin_test.c
 *		The decision whether a server is a copy, and the origin file's bytes.
 */
#include "c.h"

#include "pure/origin_record.h"

#include "unit.h"

/* How a server differs from the one that last judged the record. */
enum
{
	HOST = 1 << 0,
	PATH = 1 << 1,
	PORT = 1 << 2,
	BOOT = 1 << 3,
	DEVICE = 1 << 4,
	INODE = 1 << 5,
	BIRTH = 1 << 6,
	SYSTEM = 1 << 7,
	RECOVERED = 1 << 8,
	TIMELINE = 1 << 9,
	CONNINFO = 1 << 10,
	STANDBY = 1 << 11,
	TRIED = 1 << 12,
	CONNECTED = 1 << 13,
	RESTORES = 1 << 14,
	GONE = 1 << 15,
	TWIN = 1 << 16,
	SAME_RUN = 1 << 17,
	NO_BIRTH = 1 << 18, /* the file system keeps no birth times */
	STALE = 1 << 19,	/* the source has a primary_conninfo left over */
	ALL = (1 << 20) - 1,

	FILES = INODE | BIRTH,
	MACHINE = HOST | BOOT | DEVICE,
	BACKUP = MACHINE | FILES | RECOVERED,
	STREAMING = BACKUP | STANDBY | TRIED | CONNINFO
};

#define HAS(flag) ((changes & (flag)) != 0)

static Place
place_after(int changes)
{
	Place place = {.system = 1 + HAS(SYSTEM),
				   .device = 1 + HAS(DEVICE),
				   .inode = 1 + HAS(INODE),
				   .birth = HAS(NO_BIRTH) ? 0 : 1 + HAS(BIRTH),
				   .recovery = 1 + HAS(RECOVERED),
				   .timeline = 1 + HAS(TIMELINE),
				   .upstream = HAS(CONNINFO) ? 2 : HAS(STALE),
				   .port = 5432 + HAS(PORT)};

	*place.boot = HAS(BOOT) ? 'b' : 'a';
	*place.host = HAS(HOST) ? 'b' : 'a';
	*place.path = HAS(PATH) ? 'b' : 'a';
	return place;
}

static OriginRecord
source_of(int changes)
{
	OriginRecord record = {.last = place_after(changes & (NO_BIRTH | STALE))};

	record.home = record.last;
	shard_set_add(&record.own, 7);
	return record;
}

static OriginVerdict
start(OriginRecord *record, int changes)
{
	Place here = place_after(changes);
	Signs signs = {.is_standby = HAS(STANDBY),
				   .has_connected = HAS(CONNECTED),
				   .has_tried = HAS(TRIED),
				   .can_restore = HAS(RESTORES),
				   .is_same_run = HAS(SAME_RUN),
				   .old_path = HAS(GONE)   ? OLD_PATH_GONE
							   : HAS(TWIN) ? OLD_PATH_TWIN
										   : OLD_PATH_OTHER};
	OriginVerdict verdict = origin_judge(record, &here, &signs);

	origin_apply(record, verdict, &here, signs.is_standby);
	return verdict;
}

static const struct
{
	const char *name;
	OriginVerdict verdict;
	int changes;
	int earlier; /* those of a start in between, if there was one */
} cases[] = {
	/* clang-format off */
	{"a restart", VERDICT_SAME, 0},
	{"a power cut", VERDICT_SAME, BOOT | DEVICE | RECOVERED},
	{"a power cut, without birth times", VERDICT_SAME, BOOT | DEVICE | RECOVERED | NO_BIRTH},
	{"a new container after a kill", VERDICT_SAME, HOST | PATH | PORT | RECOVERED},
	{"a new path and port after a power cut", VERDICT_SAME, BOOT | PATH | PORT | RECOVERED | GONE},
	{"a restore in place", VERDICT_SAME, FILES | RECOVERED | TIMELINE | RESTORES},
	{"a restore into the old directory after a reboot", VERDICT_SAME, BOOT | RECOVERED | TIMELINE | RESTORES},
	{"a primary that Patroni starts as a standby", VERDICT_SAME, STANDBY | RECOVERED},
	{"a new container after a reboot", VERDICT_MOVED, MACHINE},
	{"the same under Patroni", VERDICT_MOVED, MACHINE | STANDBY},
	{"a move to another disk", VERDICT_MOVED, FILES | DEVICE | PATH | GONE},
	{"a backup", VERDICT_COPY, BACKUP},
	{"a backup on the same host", VERDICT_COPY, FILES | PATH | PORT | RECOVERED},
	{"a cold copy on the same host", VERDICT_COPY, FILES | PATH},
	{"a cold copy on another host", VERDICT_COPY, MACHINE | FILES | GONE},
	{"a restore under the same name on another machine", VERDICT_COPY, BOOT | FILES | RECOVERED},
	{"the same, with the same inode", VERDICT_COPY, BOOT | BIRTH | RECOVERED},
	{"the same inode on another host, without birth times", VERDICT_COPY, MACHINE | NO_BIRTH},
	{"a snapshot of a running server", VERDICT_COPY, MACHINE | RECOVERED},
	{"a snapshot on the same host", VERDICT_COPY, DEVICE | PATH | PORT | TWIN},
	{"the same, after a reboot", VERDICT_COPY, BOOT | DEVICE | PATH | PORT | TWIN},
	{"a standby", VERDICT_HEIR, STREAMING},
	{"a standby with its primary's own conninfo", VERDICT_HEIR, BACKUP | STANDBY | TRIED | CONNECTED | STALE},
	{"a promotion that removed the conninfo", VERDICT_HEIR, BACKUP | TIMELINE | TRIED},
	{"a promotion and a restart, both unseen", VERDICT_HEIR, BACKUP | TIMELINE | CONNINFO},
	{"a promotion and a restart", VERDICT_SAME, BACKUP | TIMELINE | RESTORES, STREAMING},
	{"a standby's backup in the place of its primary", VERDICT_HEIR, FILES | RECOVERED, STREAMING},
	{"a standby's backup elsewhere", VERDICT_COPY, BACKUP | PATH | CONNINFO},
	{"a standby's backup, recovered from the archive", VERDICT_COPY, BACKUP | TIMELINE | CONNINFO | RESTORES},
	{"a backup of a promoted standby", VERDICT_COPY, HOST | PATH | BIRTH | BOOT | TIMELINE | CONNINFO, STREAMING},
	{"a subscriber", VERDICT_COPY, BACKUP | SYSTEM | TIMELINE | CONNINFO, STREAMING},
	{"a standby without a primary", VERDICT_WAITING, BACKUP | STANDBY},
	{"a standby with a stale conninfo", VERDICT_WAITING, BACKUP | STANDBY | TRIED | STALE},
	{"a clone under Patroni", VERDICT_COPY, BACKUP | TIMELINE | SAME_RUN, BACKUP | STANDBY},
	{"the same, unseen and with a stale conninfo", VERDICT_COPY, BACKUP | TIMELINE | STALE},
	{"that clone as a standby again", VERDICT_COPY, STREAMING | TIMELINE, BACKUP | STANDBY},
	{"a standby of that clone", VERDICT_COPY, (STREAMING & ~BIRTH) | PATH, BACKUP | STANDBY},
	{"a standby that gets its primary by a restart", VERDICT_HEIR, STREAMING, BACKUP | STANDBY},
	{"one that gets it by a reload", VERDICT_HEIR, BACKUP | TIMELINE | CONNECTED | SAME_RUN, BACKUP | STANDBY}
	/* clang-format on */
};

void
test_origin_verdicts(void)
{
	for (size_t i = 0; i < lengthof(cases); i++)
	{
		OriginRecord record = source_of(cases[i].changes);
		OriginVerdict verdict;

		if (cases[i].earlier != 0)
			start(&record, cases[i].earlier);
		verdict = start(&record, cases[i].changes);
		if (verdict != cases[i].verdict)
			check_failed(__FILE__, __LINE__, cases[i].name);
		CHECK(shard_set_has(&record.copied, 7) == (verdict == VERDICT_COPY));
		CHECK(shard_set_has(&record.doubted, 7) == (verdict == VERDICT_MOVED));
	}
}

/* After a power cut, the host's name is what tells it from a snapshot. */
void
test_origin_host_names(void)
{
	static const struct
	{
		const char *then;
		const char *now;
		OriginVerdict verdict;
	} names[] = {{"db", "db.example.org", VERDICT_SAME},
				 {"db.example.org", "db", VERDICT_SAME},
				 {"db.east", "db.west", VERDICT_COPY},
				 {"db.east", "db.east.org", VERDICT_COPY},
				 {"db", "db2.example.org", VERDICT_COPY},
				 {"db2", "db.example.org", VERDICT_COPY}};

	for (size_t i = 0; i < lengthof(names); i++)
	{
		OriginRecord record = source_of(0);
		Place here = place_after(BOOT | DEVICE | RECOVERED);

		strlcpy(record.last.host, names[i].then, sizeof(here.host));
		strlcpy(here.host, names[i].now, sizeof(here.host));
		CHECK(origin_judge(&record, &here, &(Signs){0}) == names[i].verdict);
	}
}

/* Whatever happens to a copy, only an operator gives it the shard back. */
void
test_origin_lasts(void)
{
	for (int round = 0; round < 1000; round++)
	{
		OriginRecord record = source_of(0);
		bool is_copy = false;
		int changes = 0;

		for (int i = 0; i < 10; i++)
		{
			changes = (int) random_between(0, ALL) & ~(i < 5 ? SYSTEM : 0);
			is_copy |= start(&record, changes) == VERDICT_COPY;
			CHECK(shard_set_has(&record.copied, 7) == is_copy);
			CHECK(shard_set_has(&record.own, 7) == !is_copy);
		}
		origin_adopt(&record);
		CHECK(start(&record, changes) <= VERDICT_HEIR);
		CHECK(shard_set_has(&record.own, 7) &&
			  !shard_set_has(&record.copied, 7));
	}
}

void
test_origin_file(void)
{
	OriginRecord record = source_of(0);
	OriginRecord parsed;
	char *bytes = (char *) &record;

	CHECK(sizeof(record) == 7392);
	origin_seal(&record);
	CHECK(origin_parse(bytes, sizeof(record), &parsed));
	CHECK(memcmp(&record, &parsed, sizeof(record)) == 0);
	for (size_t at = 0; at < sizeof(record); at++)
	{
		char flipped = (char) (1 << random_between(0, 7));
		bool is_padding =
			at > strlen("snowflake origin 2") && at < sizeof(record.format);

		CHECK(!origin_parse(bytes, at, &parsed));
		bytes[at] ^= flipped;
		CHECK(origin_parse(bytes, sizeof(record), &parsed) == is_padding);
		bytes[at] ^= flipped;
	}
}
