/*
 * mark_image.h
 *		The bytes of the mark file.  Pure.
 */
#ifndef SNOWFLAKE_MARK_IMAGE_H
#define SNOWFLAKE_MARK_IMAGE_H

#include "pure/scan.h"

#define MARK_RECORD_SIZE 24
#define MARK_COPY_OFFSET 4096
#define MARK_IMAGE_SIZE (MARK_COPY_OFFSET + MARK_RECORD_SIZE)

extern void mark_image_build(int64 mark, char image[MARK_IMAGE_SIZE]);
extern bool mark_image_parse(const char *image, size_t size, int64 *mark,
							 Cause *cause);

#endif
