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

#include "common/clock.h"
#include "common/gate.h"
#include "common/settings.h"
#include "common/shmem.h"
#include "state/database_mark.h"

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
	uint64 reset;	/* the number of this database's latest reset */
	int64 reset_to; /* and the mark that it left */
} Entry;

typedef struct DatabaseMarks
{
	uint64 resets; /* in all databases */
	Entry entries[ENTRIES];
} DatabaseMarks;

int64 database_mark_drawn = -1;

static DatabaseMarks *shared;
static Entry *my_entry; /* a hint, good while its database is ours */
static uint64 resets_seen;

static bool is_covered(void);
static void write_as_ours(MarkPage *page, Entry *entry, int64 mark);
static bool is_known(const MarkPage *page);
static void inherit(Entry *entry, const MarkPage *page);
static void raise_floor(Entry *entry, int64 floor);
static Entry *enter(void);
static Entry *find_entry(void);

void
database_mark_attach(void)
{
	shmem_attach("snowflake database marks", sizeof(DatabaseMarks),
				 (void **) &shared);
}

/*
 * This database's floor.  Two kinds of inherited value count for this call
 * but are not remembered.  One leads the clock by more than the leap limit:
 * the owner can set the sequence to anything, and the caller will refuse.
 * The other is a standby's, which its primary may yet reset.
 */
int64
database_mark_floor(void)
{
	MarkPage page;
	int64 floor;

	mark_page_open(&page, false, false);
	gate_lock(LW_SHARED);
	if (is_known(&page) && resets_seen == shared->resets)
		floor = my_entry->floor;
	else
	{
		Entry *entry;

		gate_unlock();
		gate_lock(LW_EXCLUSIVE);
		entry = enter();
		if (!RecoveryInProgress() &&
			page.value - clock_now() <= settings_leap_limit())
			inherit(entry, &page);
		floor = Max(entry->floor, is_known(&page) ? 0 : page.value);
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
	Entry *entry;

	/* A transaction can write first and turn READ ONLY afterwards. */
	if (database_mark_drawn < 0 ||
		(XactReadOnly && !TransactionIdIsValid(GetTopTransactionIdIfAny())) ||
		is_covered())
		return;

	GetTopTransactionId();
	mark_page_open(&page, true, false);
	gate_lock(LW_EXCLUSIVE);
	entry = enter();
	if (page.value <= database_mark_drawn)
	{
		inherit(entry, &page);
		write_as_ours(&page, entry,
					  database_mark_drawn + settings.clock.reserve);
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
	gate_lock(LW_EXCLUSIVE);
	entry = enter();
	inherit(entry, &page);
	raise_floor(entry, floor);

	/* Write even a value that is high enough: its record may be unflushed. */
	write_as_ours(&page, entry, page.value);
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

	entry->reset = ++shared->resets;
	entry->reset_to = mark;

	/*
	 * The cursors no longer cover what other databases drew past the mark.
	 * Those ids stay off limits there, until each has a reset of its own.
	 */
	for (Entry *e = shared->entries; e < shared->entries + ENTRIES; e++)
		if (e->value > mark)
			e->floor = Max(e->floor, e->value);

	if (old > mark && !RecoveryInProgress())
	{
		entry->floor = mark;
		write_as_ours(page, entry, mark);
	}
	return old;
}

/* Is the page past what we drew?  So it is, if the extension is gone. */
static bool
is_covered(void)
{
	MarkPage page;

	if (!mark_page_open(&page, false, true))
		return true;
	mark_page_close(&page);
	return page.value > database_mark_drawn;
}

/* What we write is never below the floor, so that a copy inherits that too. */
static void
write_as_ours(MarkPage *page, Entry *entry, int64 mark)
{
	mark_page_write(page, Min(Max(mark, entry->floor), TIME_END));
	entry->value = page->value;
	entry->lsn = page->lsn;
}

static bool
is_known(const MarkPage *page)
{
	return my_entry != NULL && my_entry->database == MyDatabaseId &&
		   my_entry->value == page->value && my_entry->lsn == page->lsn;
}

/* Raise the floor if someone else has written the page. */
static void
inherit(Entry *entry, const MarkPage *page)
{
	if (is_known(page))
		return;

	/* If they lowered it, this makes the next commit restore our value. */
	raise_floor(entry, Max(entry->value, page->value));
	entry->value = page->value;
	entry->lsn = page->lsn;
}

static void
raise_floor(Entry *entry, int64 floor)
{
	if (floor <= entry->floor)
		return;
	gate_close();
	entry->floor = floor;
}

/*
 * Our entry, once we have caught up with any reset since this transaction
 * drew.  One in this database gave up what we drew past its mark, and our
 * commit must not bring that back.  One elsewhere only took away the cursors'
 * cover.
 */
static Entry *
enter(void)
{
	Entry *entry = find_entry();

	if (entry->reset > resets_seen)
		database_mark_drawn = Min(database_mark_drawn, entry->reset_to - 1);
	else if (shared->resets > resets_seen)
		raise_floor(entry, database_mark_drawn + 1);
	resets_seen = shared->resets;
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
