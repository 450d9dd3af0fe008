/*
 * One server: two backends, a cursor, the mark file and any number of
 * crashes.  Each reading of the clock is a free choice, which covers every
 * step in either direction.  A tick holds two ids.  spin checks that no id is
 * issued twice, and that a call gets a larger id than any returned before it.
 *
 * -DNO_SYNC and -DNO_FLOOR each take out a protection; spin must then fail.
 */
#define LAST_TICK 2
#define DRIFT 1
#define RESERVE 1
#define MAX(a, b) ((a) > (b) -> (a) : (b))

byte disk;	/* the mark that survives a power cut */
byte cache;	/* the mark that a read of the file would give */

/* Shared memory.  The cursor is the next free position: tick * 2 + sequence. */
byte mark, floor, cursor;
bool writing;

bool killed[2];
bool issued[2 * (LAST_TICK + 1)];
byte returned;	/* past every position that has been returned */

/* One indivisible step of a backend, unless a crash has ended its call. */
#define STEP(action) atomic { if :: killed[_pid] -> goto next_call :: else -> action fi }

active [2] proctype backend()
{
	byte before, old, now, position;

next_call:
	atomic { killed[_pid] = false; before = returned; old = 0; position = 0 }
retry:
	STEP(old = cursor;
		do :: now < LAST_TICK -> now++ :: break od;
		position = MAX(old, 2 * MAX(now, floor));
		if
		:: position / 2 > now + DRIFT || position / 2 > LAST_TICK -> now = 0; goto next_call
		:: else -> now = 0
		fi);

	STEP(if :: position / 2 < mark -> goto swap :: else fi);
	STEP(!writing || killed[_pid];
		if
		:: killed[_pid] -> goto next_call
		:: !killed[_pid] && position / 2 < mark -> goto swap
		:: else -> writing = true
		fi);
	STEP(cache = position / 2 + RESERVE);
	if
	:: STEP(writing = false; goto next_call)	/* the sync fails */
	:: skip
	fi;
#ifndef NO_SYNC
	STEP(disk = cache);
#endif
	STEP(mark = cache; writing = false);

swap:
	STEP(if
		:: cursor != old -> goto retry
		:: else ->
			cursor = position + 1;
			assert(!issued[position] && position >= before);
			issued[position] = true
		fi);
	atomic { returned = MAX(returned, position + 1); goto next_call }
}

active proctype crashes()
{
end:
	do
	:: atomic {
		!killed[0] || !killed[1] ->
		if
		:: cache = disk	/* a power cut */
		:: skip			/* only the processes died */
		fi;
		killed[0] = true; killed[1] = true;
		mark = cache; cursor = 0; writing = false;
#ifndef NO_FLOOR
		floor = mark
#endif
	}
	od
}
