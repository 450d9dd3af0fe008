/*
 * format_test.c
 *		The stored and typed formats other than layouts.
 */
#include "c.h"

#include "mark_image.h"
#include "shard_list.h"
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
