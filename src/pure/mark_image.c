/*
 * mark_image.c
 *		The bytes of the mark file.
 *
 * The file holds the same record twice, in different disk blocks.  Both are
 * synced before any id relies on them, so either copy is enough.  If the two
 * differ, the write of the newer one never finished, and no id relied on it.
 */
#include "c.h"

#include "port/pg_bswap.h"

#include "pure/layout.h"
#include "pure/mark_image.h"

#define MARK_MAGIC "SNOWMARK"
#define MARK_FORMAT 1

/* Integers are big-endian.  Later formats must keep the first three fields. */
typedef struct MarkRecord
{
	char magic[8];
	uint32 format;
	uint32 checksum; /* CRC-32C of the record with this field zero */
	uint64 mark;
} MarkRecord;

StaticAssertDecl(sizeof(MarkRecord) == MARK_RECORD_SIZE, "record is padded");

static uint32 record_checksum(MarkRecord record);

void
mark_image_build(int64 mark, char image[MARK_IMAGE_SIZE])
{
	MarkRecord record = {.format = pg_hton32(MARK_FORMAT),
						 .mark = pg_hton64(mark)};

	memcpy(record.magic, MARK_MAGIC, sizeof(record.magic));
	record.checksum = record_checksum(record);

	memset(image, 0, MARK_IMAGE_SIZE);
	memcpy(image, &record, sizeof(record));
	memcpy(image + MARK_COPY_OFFSET, &record, sizeof(record));
}

bool
mark_image_parse(const char *image, size_t size, int64 *mark, Cause *cause)
{
	*mark = -1;
	for (size_t at = 0; at + MARK_RECORD_SIZE <= Min(size, MARK_IMAGE_SIZE);
		 at += MARK_COPY_OFFSET)
	{
		MarkRecord record;

		memcpy(&record, image + at, sizeof(record));
		if (memcmp(record.magic, MARK_MAGIC, sizeof(record.magic)) != 0 ||
			record.checksum != record_checksum(record))
			continue;
		if (pg_ntoh32(record.format) != MARK_FORMAT)
			return reject(cause,
						  "The file has format %u, and this version of the extension reads only format %d.",
						  pg_ntoh32(record.format), MARK_FORMAT);
		if (pg_ntoh64(record.mark) <= (uint64) TIME_END)
			*mark = Max(*mark, (int64) pg_ntoh64(record.mark));
	}
	if (*mark < 0)
		return reject(cause,
					  "The file holds no intact copy of the mark in its %zu bytes.",
					  size);
	return true;
}

static uint32
record_checksum(MarkRecord record)
{
	record.checksum = 0;
	return pg_hton32(checksum_of(&record, sizeof(record)));
}
