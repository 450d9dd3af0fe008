/*
 * host_name.c
 *		The shard that a host's name stands for.
 *
 * It is the number that ends the first label: 3 for db-3.example.org.  The
 * number must be one that somebody chose.  A name that was made at random or
 * from an address may end in digits too, but so do those of other hosts.
 */
#include "c.h"

#include "pure/host_name.h"

static bool is_address(const char *name, const char *end);
static bool is_generated(const char *name, const char *end);

bool
host_name_parse(const char *name, int64 *shard, Cause *cause)
{
	const char *end = name + strcspn(name, ".");
	const char *digits = end;

	while (digits > name && is_digit(digits[-1]))
		digits--;
	if (digits == end)
		return reject(cause,
					  "The host name \"%.100s\" has no trailing number in its first label.",
					  name);
	if ((digits == name && *end == '.') || is_address(name, end))
		return reject(cause,
					  "The host name \"%.100s\" looks like an address, not a name with a trailing number.",
					  name);
	if (is_generated(name, end))
		return reject(cause,
					  "The host name \"%.100s\" looks generated, so other hosts' names may end in the same number.",
					  name);
	scan_number(&digits, shard);
	if (*shard > PG_INT32_MAX)
		return reject(cause,
					  "The trailing number of the host name \"%.100s\" is too large for a shard.",
					  name);
	return true;
}

/* Does the label end in four numbers, as ip-10-0-1-23 does? */
static bool
is_address(const char *name, const char *end)
{
	int dashes = 0;

	for (; end > name && (is_digit(end[-1]) || end[-1] == '-'); end--)
		dashes += end[-1] == '-' && is_digit(*end);
	return dashes + (end == name) >= 4;
}

/*
 * Docker names a container with 12 hexadecimal digits.  Kubernetes ends a
 * pod's name with a dash and five characters of an alphabet that has no vowel.
 * Other random words give themselves away by having digits in many places.
 */
static bool
is_generated(const char *name, const char *end)
{
	const char *word = end;
	size_t length;
	int numbers = 0;

	for (; word > name && word[-1] != '-'; word--)
		numbers += is_digit(word[-1]) && !is_digit(*word);
	length = end - word;
	return numbers >= 3 ||
		   (length >= 12 && strspn(word, "0123456789abcdef") == length) ||
		   (length == 5 && word > name &&
			strspn(word, "bcdfghjklmnpqrstvwxz2456789") == length);
}
