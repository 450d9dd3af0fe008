/*
 * database_mark.c
 *		The database's mark, which carries uniqueness into every copy of it.
 *
 * Before an id is returned, the mark is moved past the id's time.  The WAL
 * record of that move therefore precedes the commit of any transaction that
 * stores the id.  A transaction that cannot write does not move the mark.
 *
 * A mark that this run of the server wrote is not used as a floor.  The
 * cursors already know those ids, and such a floor would keep all ids a
 * reserve ahead of the clock.  A mark that anyone else wrote is "inherited",
 * and becomes the database's floor before we overwrite it.  To tell the two
 * apart, each database has an entry in shared memory with the value and LSN of
 * the last write that we know of.
 *
 * The gate's lock guards the entries.  It is taken with the page locked, so
 * that an entry and the page always change together.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"

#include "common/clock.h"
#include "common/settings.h"
#include "state/database_mark.h"
#include "state/gate.h"
#include "state/shmem.h"

/*
 * Past this many databases, the database with the oldest mark loses its entry.
 * That is safe, because the database then treats its own mark as inherited.
 */
#define ENTRIES 1024

typedef struct Entry
{
	Oid database;
	int64 floor;
	int64 value; /* the last write that we made, or saw and that was no lower */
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
 * Returns this database's floor and mark.  Two kinds of inherited mark count
 * for this call but are not kept as a floor.  The first is a mark that leads
 * the clock by more than the leap limit: the database's owner can set the
 * sequence to anything, and the caller will refuse to generate.  The second is
 * a mark on a standby, because the primary may yet reset it.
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
 * Like database_mark_read(), but without any lock.  Returns false unless the
 * page still holds the write that our entry knows of.  An entry changes only
 * after its write is in WAL, or after the gate was closed for a new floor.  So
 * a caller that checks the gate's version afterwards can rely on the result.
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
 * Move the mark past an id time that the caller computed at the given version
 * of the gate.  If the version has changed, do nothing, because a reset may
 * have lowered the marks below that time on purpose.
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
 * Called just before a transaction that drew ids commits or is prepared.  The
 * mark is normally past those ids already.  It is not if a restore has lowered
 * it, or if the ids were drawn in a read-only subtransaction.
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
		 * If the mark was once past these ids, do not let DDL on the sequence
		 * block the commit.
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

	/*
	 * A transaction without an xid flushes no commit record, so flush the
	 * mark's record here.
	 */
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

	/*
	 * Write the mark even if it is high enough, since its WAL record may not
	 * be flushed yet.
	 */
	write_as_ours(&page, my_entry, page.value);
	gate_unlock();
	mark_page_close(&page);
}

/*
 * Called just before each commit.  From PostgreSQL 19 on, a subscription to
 * all sequences overwrites our mark with its publisher's, which may be lower.
 * Its worker's first transactions only read, so we learn the old mark there,
 * and put it back when a later one commits.  That needs preloading.
 */
void
database_mark_outlast_sync(void)
{
	if (unlikely(MyBgworkerEntry != NULL) && shmem_attached &&
		IsNormalProcessingMode() && OidIsValid(MyDatabaseId) &&
		strcmp(MyBgworkerEntry->bgw_function_name, "SequenceSyncWorkerMain") ==
			0)
		database_mark_advance(0, PAGE_MISSING_OK);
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
	 * The lowered cursors no longer protect the ids that other databases drew
	 * past the new mark.  So raise those databases' floors, until each has a
	 * reset of its own.
	 */
	for (Entry *e = shared->entries; e < shared->entries + ENTRIES; e++)
		if (e->value > mark)
			e->floor = Max(e->floor, e->value);

	if (old > mark && !RecoveryInProgress())
	{
		entry->floor = entry->value = mark;
		write_as_ours(page, entry, mark);
	}
	return old;
}

/*
 * XactReadOnly alone does not tell.  A transaction can write first and turn
 * READ ONLY afterwards, and on a standby the flag can be cleared.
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

/*
 * The mark that we write is never below the floor, so that a copy of the
 * database inherits the floor too.  Nor is it below our last mark, so that we
 * put back a mark that someone else has lowered.
 */
static void
write_as_ours(MarkPage *page, Entry *entry, int64 mark)
{
	mark = Max(mark, Max(entry->floor, entry->value));
	mark_page_write(page, Min(mark, TIME_END));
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
	raise_floor(entry, page->value);

	/*
	 * If that write lowered the mark, keep our value, but not as a floor: the
	 * cursors know the ids below it.  The next id is at or past the page's
	 * value, and so has the page written again.
	 */
	if (page->value < entry->value)
		return;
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
 * Find our entry, and allow for any reset since this transaction drew its ids.
 * A reset in this database gave up the ids past its mark, so our commit must
 * not raise the mark over them again.  A reset in another database lowered the
 * shared cursors, so raise our floor above the ids that we already drew.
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
