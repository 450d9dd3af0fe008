/*
 * lease_round.c
 *		One conversation with one member of the coordinator.
 *
 * The invariant: a shard's stored "until" is past every id that any holder has
 * issued or may issue, and each holder starts at the "until" that it replaced.
 * Clocks only decide when a shard counts as free, so a wrong clock can cost a
 * server its shard, but cannot cause a duplicate.
 */
#include "postgres.h"

#include <unistd.h>

#include "postmaster/postmaster.h"
#include "storage/fd.h"
#include "utils/guc.h"

#include "common/clock.h"
#include "common/settings.h"
#include "lease/lease_round.h"

#define MAX_PASSWORD 1000

/* How the names of a shard's two keys begin. */
#define CLAIMS ""
#define HOLDERS "holder."

static const Coordinator *coordinator;
static const char *prefix;

static void check_keying(void);
static bool search(Lease *lease, int32 first, int32 last, int64 until);
static bool take(Lease *lease, const StoredKey *key, ClaimRecord record,
				 int64 until);
static void name_holder(const Lease *lease);
static void survey_keys(const Lease *lease, int32 first, int count,
						Survey *survey);
static void fetch(StoredKey *keys, const char *kind, int32 datacenter,
				  int32 first, int count);
static void store(const StoredKey *key, const ClaimRecord *record);
static bool read_record(const StoredKey *key, int32 shard,
						ClaimRecord *record);
static bool is_available(const Lease *lease, ClaimRecord *record);
static bool is_ours(const Lease *lease, const ClaimRecord *record);
static char *read_password(const char *path);

void
lease_round_connect(const Coordinator *module, const Address *address,
					int member)
{
	alarm(REQUEST_SECONDS);
	prefix = address->prefix;
	coordinator = module;
	coordinator->connect(address, address->members[member],
						 *address->user ? read_password(address->password_file)
										: NULL);
}

/*
 * Extend our claim, or else make one, to last until the given time.  Returns
 * false if no shard is free.  *lease is valid even after an error.
 */
bool
lease_round_claim(Lease *lease, int64 until)
{
	const ShardList *list = settings.lease_shards;
	Claim *claim = &lease->claim;

	check_keying();
	if (claim->shard >= 0)
	{
		StoredKey key;
		ClaimRecord record;

		fetch(&key, CLAIMS, claim->datacenter, claim->shard, 1);
		if (!read_record(&key, claim->shard, &record))
			; /* perhaps just garbled: the search will read it again */
		else if (!is_available(lease, &record))
			claim->shard = -1;
		else
		{
			/*
			 * If the coordinator has lost our record, or has an older one in
			 * its place, this puts ours back.  The stored "from" is later than
			 * ours if we claimed the shard again and the reply was lost.
			 */
			record.from = Max(record.from, claim->from);
			if (!take(lease, &key, record, Max(until, claim->until)))
				ereport(ERROR,
						errmsg("the claim changed while it was being renewed"));
			return true;
		}
	}

	/*
	 * Try the lowest shards first, since they also fit layouts with few shard
	 * bits.
	 */
	for (int i = 0; i < list->count; i++)
		if (search(lease, list->ranges[i].first, list->ranges[i].last, until))
			return true;
	return false;
}

/*
 * Release the part of our claim that lies at or past the mark.  The gate is
 * closed.
 */
void
lease_round_release(Lease *lease, int64 mark)
{
	const Claim *claim = &lease->claim;
	StoredKey key;
	ClaimRecord record;

	fetch(&key, CLAIMS, claim->datacenter, claim->shard, 1);
	if (!read_record(&key, claim->shard, &record) || !is_ours(lease, &record))
		return;
	record.until = Max(record.from, Min(record.until, mark));
	record.owner = 0;
	store(&key, &record);
}

/*
 * Store this server's name beside its claim, and list who holds the other
 * shards.
 */
void
lease_round_survey(const Lease *lease, Survey *survey)
{
	const ShardList *list = settings.lease_shards;
	int seen = 0;

	if (lease->claim.shard >= 0)
		name_holder(lease);

	survey->count = 0;
	for (int i = 0; i < list->count; i++)
		for (int64 start = list->ranges[i].first;
			 start <= list->ranges[i].last && seen < MAX_SURVEYED;
			 start += MAX_FETCH)
		{
			int count = (int) Min(Min(MAX_FETCH, MAX_SURVEYED - seen),
								  list->ranges[i].last - start + 1);

			survey_keys(lease, (int32) start, count, survey);
			seen += count;
		}
	survey->is_full = survey->count == seen && seen < MAX_SURVEYED;
}

/*
 * The holder's name has a key of its own, since a claim's format is fixed. The
 * value starts with the claim's owner number, and is void once that changes.
 */
static void
name_holder(const Lease *lease)
{
	char host[64] = "";
	char value[MAX_RECORD_TEXT];
	StoredKey key;

	gethostname(host, sizeof(host) - 1);
	snprintf(value, sizeof(value), "%lld %s:%d%s%s", (long long) lease->owner,
			 host, PostPortNumber, *cluster_name ? " " : "", cluster_name);
	fetch(&key, HOLDERS, lease->claim.datacenter, lease->claim.shard, 1);
	if (strcmp(key.value, value) != 0)
		coordinator->write_if_unchanged(&key, value);
}

static void
survey_keys(const Lease *lease, int32 first, int count, Survey *survey)
{
	static StoredKey claims[MAX_FETCH];
	static StoredKey holders[MAX_FETCH];
	bool have_holders = false;

	fetch(claims, CLAIMS, settings.datacenter_id, first, count);
	for (int i = 0; i < count; i++)
	{
		const char *name = holders[i].value;
		TakenShard *taken = &survey->taken[survey->count];
		ClaimRecord record;
		int64 owner;

		/* A record that we cannot read counts as taken for ever. */
		if (!read_record(&claims[i], first + i, &record))
			record = (ClaimRecord){.until = TIME_END};
		if (!is_ours(lease, &record) && is_available(lease, &record))
			continue;
		*taken =
			(TakenShard){first + i, is_ours(lease, &record), record.until};
		survey->count++;

		if (!have_holders)
			fetch(holders, HOLDERS, settings.datacenter_id, first, count);
		have_holders = true;

		/* The name will be shown in any encoding. */
		if (scan_number(&name, &owner) > 0 && owner == record.owner &&
			scan_char(&name, ' '))
			for (int j = 0; name[j] != '\0' && j < MAX_HOLDER_TEXT - 1; j++)
				taken->holder[j] =
					(char) (name[j] >= ' ' && name[j] <= '~' ? name[j] : '?');
	}
}

/*
 * Shard 0 and worker 0 of datacenter 0 have different keys, but the same ids.
 * So the first server to use a prefix settles which kind of key it holds.
 */
static void
check_keying(void)
{
	bool split = settings.datacenter_id >= 0;
	const char *ours = split ? "datacenter.worker" : "shard";
	StoredKey key = {0};

	snprintf(key.name, sizeof(key.name), "%s/keys", prefix);
	alarm(REQUEST_SECONDS);
	coordinator->fetch(&key, 1);
	if (!key.exists)
	{
		alarm(REQUEST_SECONDS);
		coordinator->write_if_unchanged(&key, ours);
		coordinator->fetch(&key, 1);
	}
	if (strcmp(key.value, ours) != 0)
		ereport(ERROR,
				errmsg("the coordinator's prefix is for servers %s snowflake.datacenter_id",
					   split ? "without" : "with"));
}

static bool
search(Lease *lease, int32 first, int32 last, int64 until)
{
	static StoredKey keys[MAX_FETCH];

	for (int64 start = first; start <= last; start += MAX_FETCH)
	{
		int count = (int) Min(MAX_FETCH, last - start + 1);

		fetch(keys, CLAIMS, settings.datacenter_id, (int32) start, count);
		for (int i = 0; i < count; i++)
		{
			ClaimRecord record;

			/*
			 * Skip a record that we cannot read, since it may be a claim in a
			 * later format.
			 */
			if (read_record(&keys[i], (int32) (start + i), &record) &&
				is_available(lease, &record) &&
				take(lease, &keys[i], record, until))
				return true;
		}
	}
	return false;
}

/*
 * Write the record as ours.  The write counts only if we then read our own
 * owner number back.
 */
static bool
take(Lease *lease, const StoredKey *key, ClaimRecord record, int64 until)
{
	int32 shard = (int32) record.shard;
	StoredKey after;

	record.until = Min(Max(record.until, until), TIME_END);
	record.owner = lease->next_owner;
	store(key, &record);

	fetch(&after, CLAIMS, settings.datacenter_id, shard, 1);
	if (!read_record(&after, shard, &record))
		ereport(ERROR,
				errmsg("the claim on shard %d could not be read back", shard));
	if (record.owner != lease->next_owner)
		return false;

	lease->claim =
		(Claim){shard, settings.datacenter_id, record.from, record.until};
	lease->owner = lease->next_owner;
	lease->next_owner = 0;
	return true;
}

/* Each datacenter has workers of its own, and so keys of its own. */
static void
fetch(StoredKey *keys, const char *kind, int32 datacenter, int32 first,
	  int count)
{
	memset(keys, 0, count * sizeof(StoredKey));
	for (int i = 0; i < count; i++)
		if (datacenter < 0)
			snprintf(keys[i].name, sizeof(keys[i].name), "%s/%s%d", prefix,
					 kind, first + i);
		else
			snprintf(keys[i].name, sizeof(keys[i].name), "%s/%s%d.%d", prefix,
					 kind, datacenter, first + i);
	alarm(REQUEST_SECONDS);
	coordinator->fetch(keys, count);
}

static void
store(const StoredKey *key, const ClaimRecord *record)
{
	char text[MAX_RECORD_TEXT];

	claim_record_format(record, text);
	alarm(REQUEST_SECONDS);
	coordinator->write_if_unchanged(key, text);
}

/* A shard that was never claimed reads as released at time 0. */
static bool
read_record(const StoredKey *key, int32 shard, ClaimRecord *record)
{
	*record = (ClaimRecord){.shard = shard};
	return !key->exists ||
		   (claim_record_parse(key->value, record) && record->shard == shard);
}

/*
 * A record is available if it is ours, or if another server's claim has ended.
 * In the second case, its "from" is moved to that end.
 */
static bool
is_available(const Lease *lease, ClaimRecord *record)
{
	/* A released claim ends at a mark, which leads the clock. */
	int64 lead = record->owner == 0 ? settings_healthy_lead() : 0;

	if (is_ours(lease, record))
		return true;
	record->from = record->until;
	return record->until <= clock_now() + lead;
}

static bool
is_ours(const Lease *lease, const ClaimRecord *record)
{
	return record->owner != 0 && (record->owner == lease->owner ||
								  record->owner == lease->next_owner);
}

/* The file's first line. */
static char *
read_password(const char *path)
{
	static char line[MAX_PASSWORD + 3];
	FILE *file = AllocateFile(path, "r");

	if (file == NULL)
		ereport(ERROR, errmsg("could not open the password_file: %m"));
	if (fgets(line, sizeof(line), file) != NULL)
		line[strcspn(line, "\r\n")] = '\0';
	FreeFile(file);
	if (*line == '\0' || strlen(line) > MAX_PASSWORD)
		ereport(ERROR,
				errmsg("the first line of the password_file must have 1 to %d bytes",
					   MAX_PASSWORD));
	return line;
}
