/*
 * host.c
 *		Shards derived from the host's name or address.
 *
 * The postmaster derives the number once, so that all its backends agree.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <unistd.h>

#include "libpq/ifaddr.h"

#include "common/settings.h"
#include "generator/host.h"

int64 host_number = -1;
Cause host_cause;

static bool derive_from_name(void);
static bool derive_from_address(void);
static void consider_address(struct sockaddr *address,
							 struct sockaddr *netmask, void *first_private);

void
host_init(void)
{
	if ((settings.shard_source == SOURCE_HOSTNAME && !derive_from_name()) ||
		(settings.shard_source == SOURCE_IP && !derive_from_address()))
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake cannot derive a shard from this host"),
				errdetail("%s", host_cause.text));
}

/* The number that ends the name's first label: 3 for db-3.example.org. */
static bool
derive_from_name(void)
{
	char name[256] = "";
	const char *digits;
	int64 number;

	if (gethostname(name, sizeof(name) - 1) != 0)
		return reject(&host_cause, "The host's name could not be read: %m.");

	digits = name + strcspn(name, ".");
	while (digits > name && is_digit(digits[-1]))
		digits--;
	if (digits == name && strchr(name, '.') != NULL)
		return reject(&host_cause,
					  "The host name \"%.100s\" looks like an address, not a name with a trailing number.",
					  name);
	if (scan_number(&digits, &number) == 0)
		return reject(&host_cause,
					  "The host name \"%.100s\" has no trailing number in its first label.",
					  name);
	if (number > PG_INT32_MAX)
		return reject(&host_cause,
					  "The trailing number of the host name \"%.100s\" is too large for a shard.",
					  name);

	host_number = number;
	ereport(LOG, errmsg("snowflake derived shard %d from host name \"%s\"",
						(int) number, name));
	return true;
}

static bool
derive_from_address(void)
{
	uint32 address = 0;

	if (pg_foreach_ifaddr(consider_address, &address) < 0)
		return reject(&host_cause,
					  "The host's addresses could not be listed: %m.");
	if (address == 0)
		return reject(&host_cause,
					  "The host has no private IPv4 address (in 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16).");

	host_number = address;
	ereport(LOG,
			errmsg("snowflake derived its shard from address %u.%u.%u.%u",
				   address >> 24, address >> 16 & 255, address >> 8 & 255,
				   address & 255),
			errdetail("The shard is the low bits: %u of 10 bits, %u of 16.",
					  address & 0x3ff, address & 0xffff));
	return true;
}

static void
consider_address(struct sockaddr *address, struct sockaddr *netmask,
				 void *first_private)
{
	uint32 *result = first_private;
	uint32 ip;

	if (*result != 0 || address->sa_family != AF_INET)
		return;
	ip = ntohl(((struct sockaddr_in *) address)->sin_addr.s_addr);
	if (ip >> 24 == 10 || ip >> 20 == (172 << 4 | 1) ||
		ip >> 16 == (192 << 8 | 168))
		*result = ip;
}
