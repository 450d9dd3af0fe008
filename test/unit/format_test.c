/*
 * format_test.c
 *		The stored and typed formats other than layouts.
 */
#include "c.h"

#include "pure/address.h"
#include "pure/claim_record.h"
#include "pure/encoding.h"
#include "pure/mark_image.h"
#include "pure/shard_list.h"
#include "unit.h"

void
test_mark_image(void)
{
	/* Format 1, which every later version must go on reading. */
	static const char stored[] =
		"SNOWMARK\0\0\0\1\xa5\xa3\xe0\x03\0\0\x01\xa3\x18\x5c\x50\0";
	char image[MARK_IMAGE_SIZE];
	char newer[MARK_IMAGE_SIZE];
	int64 mark;
	Cause cause;

	mark_image_build(1800000000000, image);
	CHECK(memcmp(image, stored, MARK_RECORD_SIZE) == 0);

	/* Any one byte, damaged in any way, loses nothing. */
	for (int at = 0; at < MARK_IMAGE_SIZE; at++)
		for (int flip = 1; flip < 256; flip++)
		{
			image[at] ^= flip;
			CHECK(mark_image_parse(image, sizeof(image), &mark, &cause));
			CHECK(mark == 1800000000000);
			image[at] ^= flip;
		}

	for (int size = 0; size <= MARK_IMAGE_SIZE; size++)
		CHECK(mark_image_parse(image, size, &mark, &cause) ==
			  (size >= MARK_RECORD_SIZE));

	/* A write torn at any byte leaves the old mark or the new. */
	mark_image_build(1800000001000, newer);
	for (int at = 0; at < MARK_IMAGE_SIZE; at++)
	{
		image[at] = newer[at];
		CHECK(mark_image_parse(image, sizeof(image), &mark, &cause));
		CHECK(mark == 1800000000000 || mark == 1800000001000);
	}
}

/* A random list agrees with a plain table of its shards. */
void
test_shard_list(void)
{
	static ShardList list;

	for (int round = 0; round < 20000; round++)
	{
		bool held[100] = {0};
		char text[200] = "";
		Cause cause;

		for (int64 items = random_between(0, 8); items > 0; items--)
		{
			int first = random_between(0, 89);
			int last = first + random_between(0, 10);

			memset(held + first, true, last - first + 1);
			sprintf(text + strlen(text), first == last ? "%d," : " %d - %d , ",
					first, last);
		}
		CHECK(shard_list_parse(text, &list, &cause));
		for (int shard = 0; shard < 100; shard++)
			CHECK(shard_list_contains(&list, shard) == held[shard]);
		for (int i = 1; i < list.count; i++)
			CHECK(list.ranges[i].first > list.ranges[i - 1].last + 1);
	}
}

void
test_claim_record(void)
{
	/* Format 1, which every later version must go on reading. */
	char text[MAX_RECORD_TEXT] =
		"format=1 shard=7 from=0 until=1800000600000 owner=4242 crc=9d93f172";
	ClaimRecord widest = {PG_INT32_MAX, TIME_END, TIME_END, OWNER_END - 1};
	ClaimRecord record;

	CHECK(claim_record_parse(text, &record));
	CHECK(record.shard == 7 && record.from == 0);
	CHECK(record.until == 1800000600000 && record.owner == 4242);

	/* No garbled byte passes for another claim. */
	for (int at = (int) strlen(text) - 1; at >= 0; at--)
		for (int flip = 1; flip < 256; flip++)
		{
			text[at] ^= flip;
			CHECK(!claim_record_parse(text, &record));
			text[at] ^= flip;
		}

	claim_record_format(&widest, text);
	CHECK(claim_record_parse(text, &record));
	CHECK(memcmp(&record, &widest, sizeof(record)) == 0);
}

/* Servers that mean the same coordinator must arrive at the same keys. */
void
test_address(void)
{
	static const char *const spellings[] = {"etcd://a:2379,b:2379/snowflake",
											"etcd://a,b", "etcd://a,b/",
											" ETCD://a , b:2379 //snowflake/ "};
	static Address first;
	static Address other;
	Cause cause;

	CHECK(address_parse(spellings[0], &first, &cause));
	CHECK(first.member_count == 2 && strcmp(first.members[1], "b:2379") == 0);
	CHECK(strcmp(first.prefix, "/snowflake") == 0);
	for (size_t i = 1; i < lengthof(spellings); i++)
	{
		CHECK(address_parse(spellings[i], &other, &cause));
		CHECK(strcmp(other.prefix, first.prefix) == 0);
		CHECK(memcmp(other.members, first.members, sizeof(first.members)) ==
			  0);
	}

	CHECK(address_parse("zookeeper://[::1]/a/b", &other, &cause));
	CHECK(strcmp(other.members[0], "[::1]:2181") == 0);
	CHECK(!address_parse("etcd://me:secret@a", &other, &cause));
	CHECK(strstr(cause.text, "secret") == NULL);
}

/* Every id reads back, and base32 sorts like the id. */
void
test_encodings(void)
{
	static const char *const names[] = {"base62", "base32", "shortcode"};

	for (int round = 0; round < 100000; round++)
	{
		const char *name = names[round % 3];
		const Encoding *encoding = encoding_find(name, strlen(name));
		int64 id = random_between(1, PG_INT64_MAX >> random_between(0, 62));
		char text[MAX_ENCODED_TEXT];
		char lower[MAX_ENCODED_TEXT];
		int64 read;
		size_t bad;

		encoding_write(encoding, id, text);
		CHECK(encoding_read(encoding, text, strlen(text), &read, &bad) ==
			  READ_OK);
		CHECK(read == id);
		encoding_write(encoding, random_between(0, id - 1), lower);
		CHECK(!encoding->crockford || strcmp(lower, text) < 0);
	}
}
