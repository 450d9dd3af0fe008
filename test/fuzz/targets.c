/*
 * targets.c
 *		libFuzzer's entry to each of our parsers.  FUZZ_TARGET names one.
 *
 * Besides not crashing, a parser must give a cause for what it refuses, and
 * what it accepts must be sound and read back the same.
 */
#include "c.h"

#include "pure/address.h"
#include "pure/claim_record.h"
#include "pure/encoding.h"
#include "pure/host_name.h"
#include "pure/layout_text.h"
#include "pure/mark_image.h"
#include "pure/origin_record.h"
#include "pure/shard_list.h"

#define CHECK(condition) ((condition) ? (void) 0 : abort())

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_layout
#endif

static Cause cause;

static bool
refused(bool accepted)
{
	CHECK(accepted || *cause.text != '\0');
	return !accepted;
}

void
fuzz_layout(const char *text, size_t size)
{
	char canonical[MAX_LAYOUT_TEXT];
	Layout layout;
	Layout again;

	if (refused(layout_parse(text, &layout, &cause)))
		return;
	CHECK(layout.time_bits + layout_time_shift(&layout) <= 63);
	CHECK(layout.datacenter_bits <= layout.shard_bits &&
		  layout.shard_bits <= MAX_SHARD_BITS);
	CHECK(strlen(cause.text) < sizeof(cause.text) - 1);
	CHECK(layout.epoch >= 0 && layout.epoch % layout.tick == 0);
	CHECK(layout_time(&layout, layout_last_id(&layout)) >= layout.epoch);

	/* The text that we write reads back the same, and is beyond doubt. */
	layout_format(&layout, canonical);
	CHECK(layout_parse(canonical, &again, &cause) && *cause.text == '\0');
	CHECK(layout_equal(&layout, &again));
}

void
fuzz_encoding(const char *text, size_t size)
{
	static const char *const names[] = {"base62", "base32", "shortcode"};

	(void) encoding_find(text, size);
	for (size_t i = 0; i < lengthof(names); i++)
	{
		const Encoding *encoding = encoding_find(names[i], strlen(names[i]));
		char canonical[MAX_ENCODED_TEXT];
		int64 id;
		int64 again;
		size_t bad;
		Reading reading = encoding_read(encoding, text, size, &id, &bad);

		CHECK(reading != READ_MALFORMED || bad < size);
		if (reading != READ_OK)
			continue;
		CHECK(id >= 0);
		encoding_write(encoding, id, canonical);
		CHECK(encoding_read(encoding, canonical, strlen(canonical), &again,
							&bad) == READ_OK);
		CHECK(again == id);
	}
}

void
fuzz_shard_list(const char *text, size_t size)
{
	static ShardList list;
	int64 previous = -2;

	if (refused(shard_list_parse(text, &list, &cause)))
		return;
	for (ShardRange *range = list.ranges; range < list.ranges + list.count;
		 range++)
	{
		CHECK(range->first > previous + 1 && range->first <= range->last);
		CHECK(shard_list_contains(&list, range->last));
		CHECK(!shard_list_contains(&list, range->first - 1));
		previous = range->last;
	}
}

void
fuzz_address(const char *text, size_t size)
{
	static Address address;

	if (refused(address_parse(text, &address, &cause)) ||
		address.member_count == 0)
		return;

	/* These go into URLs and keys unquoted. */
	CHECK(address.prefix[0] == '/' && strstr(address.prefix, "//") == NULL);
	CHECK(strpbrk(address.prefix, "\"\\ ?") == NULL);
	for (int i = 0; i < address.member_count; i++)
		CHECK(strpbrk(address.members[i], "/@ ?#") == NULL);
}

/* A fuzzer cannot guess checksums, so the input also damages a good file. */
void
fuzz_mark_image(const char *bytes, size_t size)
{
	char image[MARK_IMAGE_SIZE];
	int64 written = 0;
	int64 mark;

	if (!refused(mark_image_parse(bytes, size, &mark, &cause)))
		CHECK(mark >= 0 && mark <= TIME_END);
	if (size <= sizeof(written))
		return;

	memcpy(&written, bytes, sizeof(written));
	mark_image_build(written, image);
	memcpy(image + (written & 1) * MARK_COPY_OFFSET, bytes + sizeof(written),
		   Min(size - sizeof(written), MARK_RECORD_SIZE));
	if (!refused(mark_image_parse(image, sizeof(image), &mark, &cause)))
		CHECK(mark <= TIME_END && (mark >= written || written > TIME_END));
	else
		CHECK(written < 0 || written > TIME_END ||
			  strstr(cause.text, "format"));
}

void
fuzz_claim_record(const char *text, size_t size)
{
	ClaimRecord record;

	if (claim_record_parse(text, &record))
		CHECK(record.shard <= PG_INT32_MAX && record.until <= TIME_END);
}

void
fuzz_host_name(const char *text, size_t size)
{
	int64 shard;

	if (!refused(host_name_parse(text, &shard, &cause)))
		CHECK(shard >= 0 && shard <= PG_INT32_MAX);
}

/* Format 1 has no checksum, so the input is repeated to fill such a file. */
void
fuzz_origin(const char *bytes, size_t size)
{
	OriginFormat1 old = {"snowflake origin 1"};
	OriginRecord record;
	OriginRecord again;

	(void) origin_parse(bytes, size, &record);
	for (size_t i = sizeof(old.format); i < sizeof(old) && size > 0; i++)
		((char *) &old)[i] = bytes[i % size];
	CHECK(origin_parse_format1((char *) &old, sizeof(old), &(Place){0},
							   &record));
	CHECK(strlen(record.source) < MAX_PLACE_TEXT);
	origin_seal(&record);
	CHECK(origin_parse((char *) &record, sizeof(record), &again));
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	char *text = malloc(size + 1);

	CHECK(text != NULL);
	memcpy(text, data, size);
	text[size] = *cause.text = '\0';
	FUZZ_TARGET(text, size);
	free(text);
	return 0;
}
