/*
 * claim_record.c
 *		A claim as the coordinator stores it:
 *
 *		format=1 shard=7 from=0 until=1800000600000 owner=4242 crc=...
 *
 * The checksum is the CRC-32C of all that stands before it.  Without it, one
 * garbled digit in "until" could make the next holder start too early, and
 * repeat ids.
 */
#include "c.h"

#include "pure/claim_record.h"
#include "pure/layout.h"

static bool scan_field(const char **p, const char *label, int64 max,
					   int64 *value);

void
claim_record_format(const ClaimRecord *record, char text[MAX_RECORD_TEXT])
{
	int length =
		snprintf(text, MAX_RECORD_TEXT,
				 "format=1 shard=%lld from=%lld until=%lld owner=%lld ",
				 (long long) record->shard, (long long) record->from,
				 (long long) record->until, (long long) record->owner);

	snprintf(text + length, MAX_RECORD_TEXT - length, "crc=%08x",
			 checksum_of(text, length));
}

/* Accepts exactly what claim_record_format() writes. */
bool
claim_record_parse(const char *text, ClaimRecord *record)
{
	const char *p = text;
	char expected[MAX_RECORD_TEXT];

	if (!scan_field(&p, "format=1 shard=", PG_INT32_MAX, &record->shard) ||
		!scan_field(&p, " from=", TIME_END, &record->from) ||
		!scan_field(&p, " until=", TIME_END, &record->until) ||
		!scan_field(&p, " owner=", OWNER_END - 1, &record->owner))
		return false;
	claim_record_format(record, expected);
	return strcmp(text, expected) == 0;
}

static bool
scan_field(const char **p, const char *label, int64 max, int64 *value)
{
	return scan_word(p, label) && scan_number(p, value) > 0 && *value <= max;
}
