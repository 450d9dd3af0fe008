/*
 * scan.h
 *		What our small parsers share.  Pure, and independent of the locale.
 */
#ifndef SNOWFLAKE_SCAN_H
#define SNOWFLAKE_SCAN_H

#include "port/pg_crc32c.h"

/* Why a parser refused its text, as a sentence for errdetail. */
typedef struct Cause
{
	char text[512];
} Cause;

/* Fill in the cause, and yield false for the parser to return. */
#define reject(cause, ...)                                                    \
	(snprintf((cause)->text, sizeof((cause)->text), __VA_ARGS__), false)

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline void
scan_spaces(const char **p)
{
	while (is_space(**p))
		(*p)++;
}

/* Step over the character c, if it is next. */
static inline bool
scan_char(const char **p, char c)
{
	if (**p != c)
		return false;
	(*p)++;
	return true;
}

/* Step over a word in either case, if it is next. */
static inline bool
scan_word(const char **p, const char *word)
{
	if (pg_strncasecmp(*p, word, strlen(word)) != 0)
		return false;
	*p += strlen(word);
	return true;
}

/* Ignores spaces; an underscore may be typed as a hyphen, or left out. */
static inline bool
same_word(const char *typed, const char *word)
{
	for (; *word != '\0'; word++)
	{
		scan_spaces(&typed);
		if (scan_char(&typed, *word))
			continue;
		if (*word != '_')
			return false;
		scan_char(&typed, '-');
	}
	return *typed == '\0';
}

/*
 * Step over a run of digits and return how many there were.  A number too
 * large for any of our uses reads as PG_INT64_MAX.
 */
static inline int
scan_number(const char **p, int64 *value)
{
	int digits = 0;

	for (*value = 0; is_digit(**p); (*p)++, digits++)
		*value = *value < PG_INT64_MAX / 10 ? *value * 10 + (**p - '0')
											: PG_INT64_MAX;
	return digits;
}

static inline uint32
checksum_of(const void *bytes, size_t size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, size);
	FIN_CRC32C(crc);
	return crc;
}

#endif
