/*
 * database_mark.c
 *		The database's mark, which carries uniqueness into every copy of it.
 *
 * Before an id is returned, the mark is past its time.  The WAL record that
 * says so is thus ahead of the commit of any transaction that stores the id.
 * Only a transaction that cannot write is excused.
 *
 * A value that this run of the server wrote is no floor, because the cursors
 * already cover those ids, and it would hold all ids a reserve ahead of the
 * clock.  Any other value is "inherited", and becomes the database's floor
 * before it is overwritten.  To tell them apart, each database has an entry in
 * shared memory with the value and LSN of the last write that we know of.
 *
 * The gate's lock guards the entries.  It is taken with the page locked, so
 * that an entry and the page always change together.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"

#include "common/clock.h"
#include "common/settings.h"
#include "state/database_mark.h"
#include "state/gate.h"
#include "state/shmem.h"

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

/* The latest write to the page that this backend has made or relied on. */
static XLogRecPtr covering_lsn;

static bool may_write(void);
static void cover(MarkPage *page, int64 time);
static void write_as_ours(MarkPage *page, Entry *entry, int64 mark);
static bool is_known(const MarkPage *page);
static void inherit(Entry *entry, const MarkPage *page);
static void raise_floor(Entry *entry, int64 floor);
static void enter(void);
static Entry *find_entry(void);

void
database_mark_attach(void)
{
	shmem_attach("snowflake database marks", sizeof(DatabaseMarks),
				 (void **) &shared);
}

/*
 * This database's floor and mark.  Two kinds of inherited value count for this
 * call but are not remembered.  One leads the clock by more than the leap
 * limit: the owner can set the sequence to anything, and the caller will
 * refuse. The other is a standby's, which its primary may yet reset.
 */
DatabaseMark
database_mark_read(void)
{
	MarkPage page;
	DatabaseMark seen;

	mark_page_open(&page, 0);
	gate_lock(LW_SHARED);
	if (!is_known(&page) || resets_seen != shared->resets)
	{
		gate_unlock();
		gate_lock(LW_EXCLUSIVE);
		enter();
		if (!RecoveryInProgress() &&
			page.value - clock_now() <= settings_leap_limit())
			inherit(my_entry, &page);
	}
	seen =
		(DatabaseMark){Max(my_entry->floor, is_known(&page) ? 0 : page.value),
					   page.value};
	gate_unlock();
	mark_page_close(&page);
	return seen;
}

/*
 * The same without any lock, if the page still holds the write that our entry
 * knows of.  An entry is changed only after its write is in WAL, or after the
 * gate was closed for a new floor.  So a caller that checks the gate's version
 * afterwards can rely on the result.
 */
bool
database_mark_peek(DatabaseMark *seen)
{
	const volatile Entry *entry = my_entry;
	XLogRecPtr lsn;

	if (entry == NULL || !mark_page_peek(&seen->mark, &lsn) ||
		entry->value != seen->mark || entry->lsn != lsn)
		return false;
	seen->floor = entry->floor;
	pg_read_barrier();
	if (entry->database != MyDatabaseId)
		return false;
	covering_lsn = lsn;
	return true;
}

/* This transaction may draw id times before the result. */
int64
database_mark_until(const DatabaseMark *seen)
{
	return may_write() ? seen->mark : TIME_END;
}

/*
 * Move the mark past an id time that was worked out at this version of the
 * gate.  If the version has changed, a reset may have given up that time.
 */
void
database_mark_cover(int64 time, uint64 version, DatabaseMark *seen)
{
	MarkPage page;

	mark_page_open(&page, PAGE_WRITE);
	gate_lock(LW_EXCLUSIVE);
	if (gate_version() == version)
	{
		enter();
		inherit(my_entry, &page);
		cover(&page, time);
		seen->mark = page.value;
	}
	gate_unlock();
	mark_page_close(&page);
}

/*
 * Called just before a transaction that drew ids commits or is prepared.  It
 * is rare to find them uncovered: a restore has lowered the mark, or they were
 * drawn in a read-only subtransaction.
 */
void
database_mark_commit(void)
{
	DatabaseMark seen;
	MarkPage page;

	if (!may_write())
		return;

	if (!database_mark_peek(&seen) || seen.mark <= database_mark_drawn)
	{
		/*
		 * If they were covered once, DDL on the sequence must not fail us now.
		 */
		bool was_covered = my_entry->database == MyDatabaseId &&
						   my_entry->value > database_mark_drawn;

		if (!mark_page_open(&page, PAGE_WRITE | PAGE_MISSING_OK |
									   (was_covered ? PAGE_NO_WAIT : 0)))
			return;
		gate_lock(LW_EXCLUSIVE);
		enter();
		cover(&page, database_mark_drawn);
		gate_unlock();
		mark_page_close(&page);
	}

	/* Without an xid there is no commit record, whose flush would do this. */
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		synchronous_commit != SYNCHRONOUS_COMMIT_OFF)
		XLogFlush(covering_lsn);
}

/*
 * Raise the floor, for transactions under way as well, and put back a mark
 * that someone has lowered.  The flags are for mark_page_open().
 */
void
database_mark_advance(int64 floor, int flags)
{
	MarkPage page;

	if (!mark_page_open(&page, PAGE_WRITE | flags))
		return;
	gate_lock(LW_EXCLUSIVE);
	enter();
	inherit(my_entry, &page);
	raise_floor(my_entry, floor);

	/* Write even a value that is high enough: its record may be unflushed. */
	write_as_ours(&page, my_entry, page.value);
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

/*
 * A transaction can write first, and turn READ ONLY afterwards.  And on a
 * standby it can be made to look writable.
 */
static bool
may_write(void)
{
	return XactReadOnly ? TransactionIdIsValid(GetTopTransactionIdIfAny())
						: !RecoveryInProgress();
}

/* The page and the gate are locked exclusively, and my_entry is ours. */
static void
cover(MarkPage *page, int64 time)
{
	if (page->value <= time)
	{
		inherit(my_entry, page);
		write_as_ours(page, my_entry, time + settings.clock.reserve);
	}
	covering_lsn = page->lsn;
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

	/* If they lowered it, this makes the next id restore our value. */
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
 * Find our entry, and catch up with any reset since this transaction drew.
 *  One in this database gave up what we drew past its mark, and our
 * commit must not bring that back.  One elsewhere only took away the cursors'
 * cover.
 */
static void
enter(void)
{
	Entry *entry = find_entry();

	if (entry->reset > resets_seen)
		database_mark_drawn = Min(database_mark_drawn, entry->reset_to - 1);
	else if (shared->resets > resets_seen)
		raise_floor(entry, database_mark_drawn + 1);
	resets_seen = shared->resets;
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
