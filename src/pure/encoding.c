/*
 * encoding.c
 *		Ids as numerals in base 62, 32 or 64, highest digit first.
 */
#include "c.h"

#include "pure/encoding.h"
#include "pure/scan.h"

#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"

static const Encoding encodings[] = {{"base62", DIGITS UPPER LOWER,
									  "0-9, A-Z and a-z", 1, false},
									 {"base32",
									  DIGITS "ABCDEFGHJKMNPQRSTVWXYZ",
									  "0-9 and the letters but U", 13, true},
									 {"shortcode", UPPER LOWER DIGITS "-_",
									  "A-Z, a-z, 0-9, - and _", 1, false}};

static size_t trim(const char *text, size_t *length);
static int crockford_digit(char c);

const Encoding *
encoding_find(const char *name, size_t length)
{
	size_t start = trim(name, &length);

	for (size_t i = 0; i < lengthof(encodings); i++)
	{
		const char *wanted = encodings[i].name;
		size_t at = start;

		while (at < length && *wanted != '\0' &&
			   pg_ascii_tolower(name[at]) == (unsigned char) *wanted)
			at++, wanted++;
		if (at == length && *wanted == '\0')
			return &encodings[i];
	}
	return NULL;
}

void
encoding_write(const Encoding *encoding, int64 id, char text[MAX_ENCODED_TEXT])
{
	int64 base = (int64) strlen(encoding->digits);
	char buffer[MAX_ENCODED_TEXT] = "";
	int length = 0;

	for (; id > 0 || length < encoding->width; id /= base)
		buffer[MAX_ENCODED_TEXT - 1 - ++length] = encoding->digits[id % base];
	memcpy(text, &buffer[MAX_ENCODED_TEXT - 1 - length], length + 1);
}

Reading
encoding_read(const Encoding *encoding, const char *text, size_t length,
			  int64 *id, size_t *bad)
{
	int64 base = (int64) strlen(encoding->digits);
	Reading reading = READ_EMPTY;

	*id = 0;
	for (size_t at = trim(text, &length); at < length; at++)
	{
		int c = encoding->crockford ? crockford_digit(text[at]) : text[at];
		const char *digit = memchr(encoding->digits, c, base);

		if (encoding->crockford && c == '-')
			continue;
		if (digit == NULL)
		{
			*bad = at;
			return READ_MALFORMED;
		}

		/* Read on after an overflow: a bad character is the better reason. */
		if (reading == READ_OVERFLOW ||
			*id > (PG_INT64_MAX - (digit - encoding->digits)) / base)
			reading = READ_OVERFLOW;
		else
		{
			*id = *id * base + (digit - encoding->digits);
			reading = READ_OK;
		}
	}
	return reading;
}

/*
 * Takes trailing spaces off *length, and returns the number of leading ones.
 */
static size_t
trim(const char *text, size_t *length)
{
	size_t start = 0;

	while (*length > 0 && is_space(text[*length - 1]))
		(*length)--;
	while (start < *length && is_space(text[start]))
		start++;
	return start;
}

static int
crockford_digit(char c)
{
	int upper = pg_ascii_toupper(c);

	if (upper == 'O')
		return '0';
	return upper == 'I' || upper == 'L' ? '1' : upper;
}
