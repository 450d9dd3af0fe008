/*
 * database_mark.c
 *		The database's mark, which carries uniqueness into every copy of it.
 *
 * Before a transaction commits, the mark is past every id time that it drew,
 * and the WAL record that says so is ahead of the commit's.  A value that
 * this run wrote is no floor, because the cursors already cover those ids and
 * it would hold all ids a reserve ahead of the clock.  Any other value is
 * inherited, and becomes the database's floor before it is overwritten.
 *
 * The gate's lock guards the shared state.  It is taken with the page locked,
 * so that an entry and the page always change together.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"

#include "clock.h"
#include "database_mark.h"
#include "gate.h"
#include "settings.h"
#include "shared.h"

/*
 * Past this many databases, the one with the oldest mark loses its entry.
 * That is safe: it will inherit its own mark.
 */
#define ENTRIES 1024

typedef struct Entry
{
	Oid database;
	int64 floor;
	int64 value; /* the write to the page that we last made or saw */
	XLogRecPtr lsn;
} Entry;

typedef struct DatabaseMarks
{
	uint64 resets;
	int64 reset_to; /* the mark that the latest reset left */
	Entry entries[ENTRIES];
} DatabaseMarks;

int64 database_mark_drawn = -1;

static DatabaseMarks *shared;
static Entry *my_entry; /* a hint, good while its database is ours */
static uint64 resets_seen;

static void write_as_ours(MarkPage *page, Entry *entry, int64 mark);
static bool is_known(const MarkPage *page);
static Entry *inherit(const MarkPage *page);
static Entry *find_entry(void);
static void heed_resets(void);

void
database_mark_attach(void)
{
	shared_attach("snowflake database marks", sizeof(DatabaseMarks),
				  (void **) &shared);
}

/*
 * This database's floor.  Its owner can set the sequence to anything, so an
 * inherited value that leads the clock by more than the leap limit is not
 * remembered: it is just returned, for the caller to refuse.
 */
int64
database_mark_floor(void)
{
	MarkPage page;
	int64 floor;

	mark_page_open(&page, false, false);
	gate_lock(LW_SHARED);
	heed_resets();
	if (is_known(&page))
		floor = my_entry->floor;
	else
	{
		gate_unlock();
		gate_lock(LW_EXCLUSIVE);
		floor = find_entry()->floor;
		if (is_known(&page) ||
			page.value - clock_now() <= settings_leap_limit())
			floor = inherit(&page)->floor;
		else
			floor = Max(floor, page.value);
	}
	gate_unlock();
	mark_page_close(&page);
	return floor;
}

/* Called just before a commit or a prepare. */
void
database_mark_record(void)
{
	MarkPage page;

	if (database_mark_drawn < 0 || mark_page_covers(database_mark_drawn))
		return;

	/* A transaction can write first and turn READ ONLY afterwards. */
	if (XactReadOnly && !TransactionIdIsValid(GetTopTransactionIdIfAny()))
		return;

	GetTopTransactionId();
	if (!mark_page_open(&page, true, true))
		return;
	gate_lock(LW_EXCLUSIVE);
	heed_resets();
	if (page.value <= database_mark_drawn)
	{
		Entry *entry = inherit(&page);
		int64 mark = database_mark_drawn + settings.clock.reserve;

		write_as_ours(&page, entry, Min(Max(mark, entry->floor), TIME_END));
	}
	gate_unlock();
	mark_page_close(&page);
}

/* Raise the floor, for transactions under way as well. */
void
database_mark_advance(int64 floor)
{
	MarkPage page;
	Entry *entry;

	GetTopTransactionId();
	mark_page_open(&page, true, false);
	gate_close();
	entry = inherit(&page);
	entry->floor = Max(entry->floor, floor);

	/* Write even a value that is high enough: its record may be unflushed. */
	write_as_ours(&page, entry, Max(page.value, entry->floor));
	gate_unlock();
	mark_page_close(&page);
}

/*
 * Lower this database's mark and floor, and return the higher of the old
 * ones.  The page is locked and the gate is closed.  A standby's page stays
 * as it is.
 */
int64
database_mark_lower(MarkPage *page, int64 mark)
{
	Entry *entry = find_entry();
	int64 old = Max(page->value, Max(entry->floor, entry->value));

	shared->resets++;
	shared->reset_to = mark;

	/*
	 * The cursors no longer cover what other databases drew past the mark.
	 * Those ids stay off limits there, until each has a reset of its own.
	 */
	for (Entry *e = shared->entries; e < shared->entries + ENTRIES; e++)
		if (e->value > mark)
			e->floor = Max(e->floor, e->value);

	if (old > mark)
	{
		entry->floor = entry->value = mark;
		if (!RecoveryInProgress())
			write_as_ours(page, entry, mark);
	}
	return old;
}

static void
write_as_ours(MarkPage *page, Entry *entry, int64 mark)
{
	mark_page_write(page, mark);
	entry->value = page->value;
	entry->lsn = page->lsn;
}

static bool
is_known(const MarkPage *page)
{
	return my_entry != NULL && my_entry->database == MyDatabaseId &&
		   my_entry->value == page->value && my_entry->lsn == page->lsn;
}

/* Our entry, with the floor raised if someone else has written the page. */
static Entry *
inherit(const MarkPage *page)
{
	Entry *entry = find_entry();

	if (!is_known(page))
	{
		/* If they lowered it, this makes the next commit restore our value. */
		entry->floor = Max(entry->floor, Max(entry->value, page->value));
		entry->value = page->value;
		entry->lsn = page->lsn;
	}
	return entry;
}

static Entry *
find_entry(void)
{
	Entry *oldest = shared->entries;

	if (my_entry != NULL && my_entry->database == MyDatabaseId)
		return my_entry;

	for (my_entry = shared->entries; my_entry < shared->entries + ENTRIES;
		 my_entry++)
	{
		if (my_entry->database == MyDatabaseId)
			return my_entry;
		if (my_entry->database == InvalidOid)
		{
			oldest = my_entry; /* entries fill in order, and stay filled */
			break;
		}
		if (Max(my_entry->floor, my_entry->value) <
			Max(oldest->floor, oldest->value))
			oldest = my_entry;
	}
	my_entry = oldest;
	*my_entry = (Entry){.database = MyDatabaseId};
	return my_entry;
}

/* Do not bring back, at our commit, a span that a reset has given up. */
static void
heed_resets(void)
{
	if (resets_seen != shared->resets)
		database_mark_drawn = Min(database_mark_drawn, shared->reset_to - 1);
	resets_seen = shared->resets;
}
