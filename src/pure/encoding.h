/*
 * encoding.h
 *		Ids as short text.  Pure.
 */
#ifndef SNOWFLAKE_ENCODING_H
#define SNOWFLAKE_ENCODING_H

/* The longest text of an id, with its terminator. */
#define MAX_ENCODED_TEXT 14

typedef struct Encoding
{
	const char *name;
	const char *digits;
	const char *summary; /* the digits, for messages */
	int width;			 /* shorter text is padded with the zero digit */
	bool crockford;		 /* reads any case, hyphens and look-alikes */
} Encoding;

typedef enum Reading
{
	READ_OK,
	READ_EMPTY,
	READ_MALFORMED,
	READ_OVERFLOW
} Reading;

/* Ignores case and surrounding spaces.  NULL if there is no such encoding. */
extern const Encoding *encoding_find(const char *name, size_t length);

/* The id must not be negative. */
extern void encoding_write(const Encoding *encoding, int64 id,
						   char text[MAX_ENCODED_TEXT]);

/* READ_OK sets *id, and READ_MALFORMED the offset of the first bad byte. */
extern Reading encoding_read(const Encoding *encoding, const char *text,
							 size_t length, int64 *id, size_t *bad);

#endif
