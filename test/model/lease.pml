/*
 * Two servers and one shard.  Clocks appear only as free choices: a server
 * may take the shard at any moment, and draw an id of any time.  Replies get
 * lost, servers crash, and a backend can stall at any step.  spin checks that
 * no tick is used under two claims.
 *
 * -DNO_INHERIT, -DNO_COMPARE and -DNO_GATE each take out a protection; spin
 * must then fail.
 */
#define END 2
#define CLAIMS 3
#define MAX(a, b) ((a) > (b) -> (a) : (b))

/* The coordinator's record.  An owner is the number of a claim. */
byte stored_from, stored_until, stored_owner, stored_version;

/* Each server's shared memory. */
byte claim[2], from[2], until[2], mark[2];

byte claims;
byte used_by[END];

inline swap(new_from, new_until, new_owner)
{
	if
#ifndef NO_COMPARE
	:: stored_version != seen_version
	:: else ->
#else
	:: skip ->
#endif
		stored_from = new_from; stored_until = new_until; stored_owner = new_owner;
		stored_version++
	fi
}

proctype worker(byte me)
{
	byte owner, seen_from, seen_until, seen_version;

end:
	do
	:: atomic {		/* fetch; claim, or renew what is ours */
			stored_until < END && stored_version < 4 &&
				((owner != 0 && stored_owner == owner) || claims < CLAIMS) ->
			seen_until = stored_until;
			seen_version = stored_version;
			if
			:: owner != 0 && stored_owner == owner -> seen_from = stored_from
			:: else ->
				claims++;
				owner = claims;
#ifndef NO_INHERIT
				seen_from = stored_until
#else
				seen_from = 0
#endif
			fi
		}
		atomic { swap(seen_from, seen_until + 1, owner); seen_from = 0; seen_until = 0; seen_version = 0 }
	:: atomic {		/* read back, which may happen late or never */
			owner != 0 && stored_owner == owner ->
			claim[me] = owner; from[me] = stored_from; until[me] = stored_until
		}
	:: atomic { claim[me] != 0 -> claim[me] = 0 }	/* release: close the gate */
		seen_until = mark[me];
		atomic {
			seen_version = stored_version;
			if
			:: stored_owner == owner && seen_until < stored_until ->
				seen_until = MAX(stored_from, seen_until);
				swap(stored_from, seen_until, 0)
			:: else
			fi;
			owner = 0; seen_until = 0; seen_version = 0
		}
	:: atomic { owner != 0 -> owner = 0; claim[me] = 0 }	/* crash */
	od
}

proctype backend(byte me)
{
	byte copy, tick;

end:
	do
	:: atomic {
			claim[me] != 0 && from[me] < until[me] ->
			copy = claim[me];
			tick = from[me];
			do
			:: tick + 1 < until[me] -> tick++
			:: break
			od
		}
		mark[me] = MAX(mark[me], tick + 1);
		atomic {
			if
#ifndef NO_GATE
			:: claim[me] != copy
			:: else ->
#else
			:: skip ->
#endif
				assert(used_by[tick] == 0 || used_by[tick] == copy);
				used_by[tick] = copy
			fi;
			copy = 0; tick = 0
		}
	od
}

init
{
	atomic { run worker(0); run backend(0); run worker(1); run backend(1) }
}
