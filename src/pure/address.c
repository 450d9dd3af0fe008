/*
 * address.c
 *		scheme://host[:port][,...][/prefix][?option=value[&...]]
 *
 * No cause quotes the text, in case someone has put a password in it.
 */
#include "c.h"

#include "pure/address.h"

#define ALNUM "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARS ALNUM "-_."

static bool scan_member(const char **p, int64 port, Address *address,
						Cause *cause);
static bool scan_prefix(const char **p, Address *address, Cause *cause);
static bool scan_option(const char **p, Address *address, Cause *cause);
static bool check_options(const Address *address, Cause *cause);

bool
address_parse(const char *text, Address *address, Cause *cause)
{
	const char *p = text;
	bool zookeeper;

	memset(address, 0, sizeof(Address));
	scan_spaces(&p);
	if (*p == '\0')
		return true;
	if (memchr(p, '@', strcspn(p, "?")) != NULL)
		return reject(cause,
					  "A user and password cannot stand before the host, because the server logs this setting. Append ?user=NAME&password_file=PATH instead.");

	zookeeper = scan_word(&p, "zookeeper://");
	address->kind = zookeeper ? "zookeeper" : "etcd";
	address->tls = !zookeeper && scan_word(&p, "etcds://");
	if (!zookeeper && !address->tls && !scan_word(&p, "etcd://"))
		return reject(cause,
					  "The address must start with etcd://, etcds:// or zookeeper://.");

	do
	{
		if (!scan_member(&p, zookeeper ? 2181 : 2379, address, cause))
			return false;
	} while (scan_char(&p, ','));

	if (!scan_prefix(&p, address, cause))
		return false;
	if (*p != '\0' && *p != '?')
		return reject(cause, "Unexpected character at byte %d.",
					  (int) (p - text) + 1);
	while (scan_char(&p, '?') || scan_char(&p, '&'))
		if (!scan_option(&p, address, cause))
			return false;
	return check_options(address, cause);
}

static bool
scan_member(const char **p, int64 port, Address *address, Cause *cause)
{
	int number = address->member_count + 1;
	const char *host;
	size_t length;

	if (number > MAX_MEMBERS)
		return reject(cause, "An address has at most %d hosts.", MAX_MEMBERS);

	scan_spaces(p);
	host = *p;
	if (*host == '[')
	{
		length = strspn(host + 1, ALNUM ":.");
		length = length > 0 && host[length + 1] == ']' ? length + 2 : 0;
	}
	else
		length = strspn(host, NAME_CHARS);
	if (length == 0 || length > 255)
		return reject(cause, "Host %d is not a name or an IP address.",
					  number);
	*p += length;

	if (scan_char(p, ':') &&
		(scan_number(p, &port) == 0 || port < 1 || port > 65535))
		return reject(cause,
					  "The port of host %d is not a number from 1 to 65535.",
					  number);
	scan_spaces(p);

	snprintf(address->members[address->member_count++], MAX_MEMBER_TEXT,
			 "%.*s:%d", (int) length, host, (int) port);
	return true;
}

/*
 * Extra slashes are dropped.  Servers that meant the same prefix must not end
 * up with different keys, since they would then not see each other's claims.
 */
static bool
scan_prefix(const char **p, Address *address, Cause *cause)
{
	size_t used = 0;

	while (scan_char(p, '/'))
	{
		size_t length = strspn(*p, NAME_CHARS);

		if (length == 0)
			continue;
		if (strspn(*p, ".") == length)
			return reject(cause, "A part of the prefix is only dots.");
		if (used + 1 + length > MAX_PREFIX_TEXT)
			return reject(cause, "A prefix has at most %d bytes.",
						  MAX_PREFIX_TEXT);
		memcpy(address->prefix + used, *p - 1, length + 1);
		used += length + 1;
		*p += length;
	}
	scan_spaces(p);
	if (used == 0)
		strlcpy(address->prefix, "/snowflake", sizeof(address->prefix));
	return true;
}

static bool
scan_option(const char **p, Address *address, Cause *cause)
{
	char *value;
	size_t length;

	scan_spaces(p);
	if (scan_word(p, "user="))
		value = address->user;
	else if (scan_word(p, "password_file="))
		value = address->password_file;
	else if (scan_word(p, "ca_file="))
		value = address->ca_file;
	else if (scan_word(p, "cert_file="))
		value = address->cert_file;
	else if (scan_word(p, "key_file="))
		value = address->key_file;
	else
		return reject(cause,
					  "Unknown option. The options are user=, password_file=, ca_file=, cert_file= and key_file=.");

	scan_spaces(p);
	length = strcspn(*p, "&");
	if (length == 0 || length >= MAXPGPATH || *value != '\0')
		return reject(cause,
					  "An option is empty, given twice or longer than %d bytes.",
					  MAXPGPATH - 1);
	memcpy(value, *p, length);
	*p += length;
	while (is_space(value[length - 1]))
		value[--length] = '\0';
	return true;
}

static bool
check_options(const Address *address, Cause *cause)
{
	if ((*address->user == '\0') != (*address->password_file == '\0'))
		return reject(cause,
					  "The options user and password_file go together.");
	if (!address->tls &&
		(*address->ca_file || *address->cert_file || *address->key_file))
		return reject(cause,
					  "The options ca_file, cert_file and key_file need etcds://.");
	return true;
}
