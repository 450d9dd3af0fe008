/*
 * The horizon: two backends that draw an id and commit, and a reader that takes a
 * snapshot and asks for the horizon at any time afterwards.  Each read and write of
 * shared memory is a step.  A backend remembers one commit, besides the entry that
 * stands before all of them.  spin checks that every id below the answer is in the
 * snapshot, even if it is drawn later.
 *
 * -DNO_ANNOUNCE, -DNO_CURSOR_FIRST, -DNO_OPEN_FIRST, -DNO_HISTORY and -DNO_XID_FIRST
 * each take out a protection; spin must then fail.
 */
#define NONE 9
#define LOWER(place, to) if :: to < place -> place = to :: else fi

/* An id is its time, and also the xid of the transaction that drew it. */
byte cursor;
byte committed;			/* a bit for each xid */
byte snapshot;

byte open[2] = NONE, xid[2], after[2] = NONE, ever[2] = NONE;

active [2] proctype backend()
{
	byte id;

	do
	:: atomic { cursor < 4 -> id = cursor + 1 }
#ifndef NO_ANNOUNCE
		LOWER(open[_pid], id);
#endif
		if
		:: atomic { cursor + 1 == id -> cursor = id }
			LOWER(open[_pid], id);
			committed = committed | 1 << id;
			LOWER(after[_pid], id);
			LOWER(ever[_pid], id);
			if
			:: _pid == 0 ->		/* an entry that is replaced only now and then */
				skip
			:: true ->
#ifdef NO_XID_FIRST
				after[_pid] = NONE;
#endif
				xid[_pid] = id;
				after[_pid] = NONE
			fi;
			atomic { open[_pid] = NONE; id = 0 }
		:: cursor + 1 != id		/* the swap failed */
		fi
	:: cursor == 4 -> break
	od
}

active proctype reader()
{
	byte answer = NONE, bound, i;

	snapshot = committed | 1;
#ifndef NO_CURSOR_FIRST
	answer = cursor + 1;
#endif
	for (i : 0 .. 1) {
#ifndef NO_OPEN_FIRST
		atomic { LOWER(answer, open[i]) }
#endif
#ifndef NO_HISTORY
		bound = after[i];
		atomic { if :: !(snapshot >> xid[i] & 1) -> bound = 0 :: else fi }
		atomic {
			if :: ever[i] > bound -> bound = ever[i] :: else fi;
			LOWER(answer, bound);
			bound = 0
		}
#endif
		atomic {
#ifdef NO_OPEN_FIRST
			LOWER(answer, open[i]);
#endif
			skip
		}
	}
	atomic {
#ifdef NO_CURSOR_FIRST
		LOWER(answer, cursor + 1);
#endif
		/* In this model every id that is drawn is committed in the end. */
		for (i : 1 .. 4) { assert(i >= answer || snapshot >> i & 1) }
	}
}
