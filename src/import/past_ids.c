/*
 * past_ids.c
 *		Ids for past times, which a table does not hold.
 *
 * Such an id could collide with four kinds of others.
 *
 * 1. Those that the generator will issue.  We draw one real id, which closes
 *    all earlier ticks for good, and use only closed ticks.
 * 2. Those that open transactions have drawn and not yet stored.  From the
 *    earliest such time on, we use only the upper half of each tick, and skip
 *    the ticks in which they may have reached that half.
 * 3. Those of other imports into the table.  A lock makes them take turns.
 * 4. Those that the table holds, or that we returned before.  We look up the
 *    first, and count the second for each tick until the transaction ends.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "pure/cursor.h"
#include "common/clock.h"
#include "common/transaction_table.h"
#include "state/slot.h"
#include "horizon/pending.h"
#include "generator/generator.h"
#include "import/held_ids.h"
#include "import/past_ids.h"

/*
 * Skipping the ticks of an open transaction may make an id this many ms late.
 */
#define LONGEST_SKIP 1000

typedef struct Crowded
{
	int64 from;
	int64 until;
	int pid;
} Crowded;

typedef struct ImportKey
{
	Layout layout;
	NameData column;
	Oid root;
} ImportKey;

/* Ticks count from the layout's epoch here. */
typedef struct Tick
{
	int64 tick;
	int32 used;		/* how many of its places are behind us */
	uint32 closing; /* the one under which the next place was found free */
} Tick;

struct Import
{
	ImportKey key;
	HTAB *ticks;
	int64 tick; /* the one that is being searched */

	/* The rest is renewed by close_past(). */
	uint32 closing; /* counts them */
	int64 closed;	/* the first tick that is not closed */
	int64 requested;
	int32 shard;
	int64 shared_from;	   /* the earliest time of an open transaction */
	MemoryContext context; /* for the next two */
	List *crowded;		   /* of Crowded */
	HeldIds *held;		   /* NULL until it is needed */
};

static HTAB *imports;

static int64 close_past(Import *import, int64 requested);
static int64 first_free(Import *import, int64 from, int64 end,
						bool (*is_taken)(Import *, int64));
static bool is_full(Import *import, int64 tick);
static bool is_crowded(const Import *import, int64 time);
static bool is_held(Import *import, int64 place);
static int64 first_sequence(const Layout *layout, int64 tick);
static int64 id_in(const Import *import, int64 tick, int64 place);

/* To be called again for each command, since the table may have changed. */
Import *
past_ids_begin(Oid root, const char *column, const Layout *layout)
{
	ResourceOwner owner = CurrentResourceOwner;
	ImportKey key;
	Import *import;
	bool found;

	/* Like our counts, the lock must outlast a savepoint. */
	CurrentResourceOwner = TopTransactionResourceOwner;
	LockDatabaseObject(RelationRelationId, root, 0, ExclusiveLock);
	CurrentResourceOwner = owner;

	memset(&key, 0, sizeof(key));
	key.layout = *layout;
	key.root = root;
	namestrcpy(&key.column, column);
	import =
		hash_search(transaction_table(&imports, sizeof(key), sizeof(Import)),
					&key, HASH_ENTER, &found);
	if (!found)
		*import = (Import){key};
	if (import->context == NULL)
		import->context =
			AllocSetContextCreate(TopTransactionContext, "snowflake import",
								  ALLOCSET_SMALL_SIZES);
	if (import->ticks == NULL)
		import->ticks = transaction_hash(sizeof(int64), sizeof(Tick));
	import->closed = 0;
	return import;
}

/* If no closed tick from that time on has room, the result is a new id. */
int64
past_ids_next(Import *import, int64 requested, int64 time)
{
	const Layout *layout = &import->key.layout;
	int64 wanted = layout_ticks(layout, time - layout->epoch);
	int64 drawn = -1;
	int64 tick;
	Tick *entry;

	if (import->requested != requested)
		import->closed = 0;
	while ((tick = first_free(import, wanted, import->closed, is_full)) >=
		   import->closed)
	{
		if (drawn >= 0)
			return drawn;
		drawn = close_past(import, requested);
	}
	entry = hash_search(import->ticks, &tick, HASH_FIND, NULL);
	entry->closing = 0;
	return id_in(import, tick, entry->used++);
}

/*
 * Returns the id that it drew.  A transaction that is no longer open has
 * stored its ids, so the table is read after the list of open ones.
 */
static int64
close_past(Import *import, int64 requested)
{
	const Layout *layout = &import->key.layout;
	int64 id = generator_next(layout, requested);
	MemoryContext previous = MemoryContextSwitchTo(import->context);

	import->closed = 0;
	import->held = NULL;
	import->crowded = NIL;
	import->shared_from = NO_TIME;
	MemoryContextReset(import->context);
	for (int i = 0; i < MaxBackends; i++)
	{
		Pending *pending = &slot_at(i)->pending;
		int64 open = pending_time(&pending->open);
		Crowded span = {pending_time(&pending->crowded_from),
						pending_time(&pending->crowded_until),
						slot_at(i)->pid};

		if (pending->database != MyDatabaseId)
			continue;
		import->shared_from = Min(import->shared_from, open);
		if (pg_atomic_read_u32(&pending->crowded_widths) >>
				layout->sequence_bits &
			1)
			import->crowded =
				lappend(import->crowded,
						memcpy(palloc(sizeof(span)), &span, sizeof(span)));
	}
	MemoryContextSwitchTo(previous);
	import->closing++;
	import->requested = requested;
	import->shard = layout_shard(layout, id);
	import->closed = id >> layout_time_shift(layout);
	return id;
}

/*
 * Returns a number from "from" on that is not taken, or one that is at least
 * "end".  The steps double, so a long run of taken numbers costs few looks.  A
 * hole in such a run may be missed.
 */
static int64
first_free(Import *import, int64 from, int64 end,
		   bool (*is_taken)(Import *, int64))
{
	int64 taken = from - 1;
	int64 vacant = from;

	for (int64 step = 1; vacant < end && is_taken(import, vacant); step *= 2)
	{
		taken = vacant;
		vacant = Min(taken + step, end);
	}
	while (vacant - taken > 1)
	{
		int64 middle = taken + (vacant - taken) / 2;

		if (is_taken(import, middle))
			taken = middle;
		else
			vacant = middle;
	}
	return vacant;
}

/* If the tick has room, this leaves its entry at a free place. */
static bool
is_full(Import *import, int64 tick)
{
	const Layout *layout = &import->key.layout;
	int64 time = layout_tick_start(layout, tick);
	int64 places = field_max(layout->sequence_bits) + 1;
	Tick *entry;
	bool found;

	if (is_crowded(import, time))
		return true;
	if (time >= import->shared_from)
		places -= first_sequence(layout, tick);

	entry = hash_search(import->ticks, &tick, HASH_ENTER, &found);
	if (!found)
		*entry = (Tick){tick};
	import->tick = tick;
	if (entry->closing != import->closing)
		entry->used = (int32) first_free(import, entry->used, places, is_held);
	entry->closing = import->closing;
	return entry->used >= places;
}

static bool
is_crowded(const Import *import, int64 time)
{
	ListCell *cell;

	foreach (cell, import->crowded)
	{
		Crowded *span = lfirst(cell);

		if (time < span->from || time > span->until)
			continue;
		if (span->until - time > LONGEST_SKIP &&
			clock_now() - time > LONGEST_SKIP)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot tell which snowflake ids of %s are free",
						   time_to_text(time)),
					errdetail("The open transaction of process %d drew many ids around that time, and may yet store them.",
							  span->pid),
					errhint("Import this row after that transaction has ended."));
		return true;
	}
	return false;
}

static bool
is_held(Import *import, int64 place)
{
	if (import->held == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(import->context);

		import->held =
			held_ids_read(import->key.root, NameStr(import->key.column));
		MemoryContextSwitchTo(previous);
	}
	return held_ids_contain(import->held, id_in(import, import->tick, place));
}

/*
 * A tick's places start in its upper half, which the generator seldom reaches,
 * and wrap round to the lower one.
 */
static int64
first_sequence(const Layout *layout, int64 tick)
{
	return INT64CONST(1) << (layout->sequence_bits - 1) |
		   (int64) cursor_scatter(layout, tick);
}

static int64
id_in(const Import *import, int64 tick, int64 place)
{
	const Layout *layout = &import->key.layout;

	return layout_pack(layout, tick, import->shard,
					   (first_sequence(layout, tick) + place) &
						   field_max(layout->sequence_bits));
}
