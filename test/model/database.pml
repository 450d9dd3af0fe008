/*
 * One database's mark: two backends that keep their limits from one transaction
 * to the next, and a restore that writes the mark's page behind their backs.  A
 * transaction's first id takes no lock, and reads the page and the shared entry
 * in separate steps.  spin checks that an id is above what had been restored when
 * its transaction began, and that WAL already holds a mark past it and past every
 * earlier id, unless the mark was lowered during the transaction.  It also checks
 * that a mark which a backend wrote never becomes the floor.
 *
 * -DNO_PEEK, -DNO_CLOSE, -DNO_ORDER and -DNO_PUT_BACK each take out a protection;
 * spin must then fail.
 */
#define LAST_TIME 3
#define MAX(a, b) ((a) > (b) -> (a) : (b))

/* The sequence's page.  "writes" stands for its LSN. */
byte page, writes, logged;
bool page_locked;
byte restored, latest;
bool lowered;

/* Shared memory. */
byte entry_value, entry_writes, entry_floor, version;

active [2] proctype backend()
{
	bool proven, was_lowered;
	byte my_version, my_floor, my_mark, seen_writes, at_start, time;

begin:
	atomic {
		at_start = restored; was_lowered = lowered; time = 0;
		do :: time < LAST_TIME -> time++ :: break od;	/* the clock is a free choice */
		if :: !proven -> goto slow :: else fi
	}
#ifndef NO_PEEK
	my_mark = page;
	seen_writes = writes;
	if :: entry_value != my_mark -> goto slow :: else fi;
	atomic { if :: entry_writes != seen_writes -> goto slow :: else -> seen_writes = 0 fi }
#endif
	goto swap;

slow:
	atomic { !page_locked -> page_locked = true; seen_writes = 0 }
	if
	:: entry_value != page || entry_writes != writes ->	/* inherited */
		if
		:: page > entry_floor ->
#ifndef NO_CLOSE
			version++;
#endif
			atomic { entry_floor = page; assert(entry_floor <= restored) }
		:: else
		fi;
		if
#ifndef NO_PUT_BACK
		:: page < entry_value		/* it was lowered */
#endif
		:: else -> entry_value = page; entry_writes = writes
		fi
	:: else
	fi;
	atomic { my_version = version; my_floor = entry_floor; time = MAX(time, my_floor) }
	if
	:: page <= time ->
		page = MAX(time + 1, entry_value);
#ifdef NO_ORDER
		entry_value = page;
#endif
		atomic { logged = page; writes++ }
		entry_value = page;
		entry_writes = writes
	:: else
	fi;
	atomic { my_mark = page; proven = true; page_locked = false }

swap:
	atomic {
		time = MAX(time, my_floor);
		if
		:: time > LAST_TIME -> goto end
		:: time <= LAST_TIME && (time >= my_mark || version != my_version) -> goto slow
		:: else ->
			latest = MAX(latest, time);
			assert(time >= at_start && (latest < logged || lowered != was_lowered));
			goto begin
		fi
	}
end:
	skip
}

/* A dump with ids up to any time, restored at any moment.  It may lower the mark, as setval() does. */
active proctype restore()
{
	byte mark;

	atomic {
		!page_locked ->
		do :: mark < LAST_TIME -> mark++ :: break od;
		lowered = mark < page; page = mark; logged = mark; restored = mark; writes++
	}
}
