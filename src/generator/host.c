/*
 * host.c
 *		Shards derived from the host's name or address.
 *
 * The postmaster derives the number once, so that all its backends agree.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <unistd.h>

#include "common/settings.h"
#include "generator/host.h"

int64 host_number = -1;
Cause host_cause;
Cause host_doubt;

static bool derive_from_name(void);
static bool derive_from_address(void);
static bool is_candidate(const struct ifaddrs *entry);
static bool is_container_bridge(const char *name);
static uint32 address_of(const struct ifaddrs *entry);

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

/*
 * The first candidate counts, but one on a container bridge only as a last
 * resort.
 */
static bool
derive_from_address(void)
{
	struct ifaddrs *all;
	const struct ifaddrs *first[2] = {0}; /* [1] is on a bridge */
	const struct ifaddrs *chosen;
	const struct ifaddrs *rival = NULL;
	char text[INET_ADDRSTRLEN];

	if (getifaddrs(&all) != 0)
		return reject(&host_cause,
					  "The host's addresses could not be listed: %m.");
	for (const struct ifaddrs *entry = all; entry != NULL;
		 entry = entry->ifa_next)
	{
		bool is_bridge = *settings.ip_network == '\0' &&
						 is_container_bridge(entry->ifa_name);

		if (!is_candidate(entry))
			continue;
		if (first[is_bridge] == NULL)
			first[is_bridge] = entry;
		else if (!is_bridge &&
				 address_of(entry) != address_of(first[is_bridge]))
			rival = entry;
	}

	chosen = first[0] ? first[0] : first[1];
	if (chosen == NULL)
	{
		freeifaddrs(all);
		return *settings.ip_network
				   ? reject(&host_cause,
							"The host has no address in %.100s on an interface that is up, other than loopback.",
							settings.ip_network)
				   : reject(&host_cause,
							"The host has no private IPv4 address (in 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16) on an interface that is up, other than loopback.");
	}

	host_number = address_of(chosen);
	inet_ntop(AF_INET, &((struct sockaddr_in *) chosen->ifa_addr)->sin_addr,
			  text, sizeof(text));
	ereport(LOG,
			errmsg("snowflake derived its shard from address %s on %s", text,
				   chosen->ifa_name),
			errdetail("The shard is the low bits: %d of 10 bits, %d of 16.",
					  (int) (host_number & 0x3ff),
					  (int) (host_number & 0xffff)));
	if (rival != NULL)
		snprintf(host_doubt.text, sizeof(host_doubt.text),
				 "the shard comes from address %s on %s, but another address on %s would do as well",
				 text, chosen->ifa_name, rival->ifa_name);
	if (first[0] == NULL)
		snprintf(host_doubt.text, sizeof(host_doubt.text),
				 "the shard comes from address %s on container bridge %s, which other hosts are likely to have too",
				 text, chosen->ifa_name);
	if (*host_doubt.text != '\0')
		ereport(WARNING, errmsg("snowflake: %s", host_doubt.text),
				errhint(HOST_DOUBT_HINT));
	freeifaddrs(all);
	return true;
}

/* An address on loopback is a load balancer's, and the same on every host. */
static bool
is_candidate(const struct ifaddrs *entry)
{
	uint32 address;
	uint32 network;
	uint32 mask;

	if (entry->ifa_addr == NULL || entry->ifa_addr->sa_family != AF_INET ||
		(entry->ifa_flags & (IFF_UP | IFF_RUNNING | IFF_LOOPBACK)) !=
			(IFF_UP | IFF_RUNNING))
		return false;
	address = address_of(entry);
	if (settings_ip_network(settings.ip_network, &network, &mask))
		return (address & mask) == network;
	return address >> 24 == 10 || address >> 20 == (172 << 4 | 1) ||
		   address >> 16 == (192 << 8 | 168);
}

/* By the names that container and VM managers give them. */
static bool
is_container_bridge(const char *name)
{
	static const char *const starts[] = {"docker", "br-",	  "cni",
										 "podman", "virbr",	  "lxcbr",
										 "lxdbr",  "incusbr", "flannel",
										 "kube-"};

	for (int i = 0; i < (int) lengthof(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

static uint32
address_of(const struct ifaddrs *entry)
{
	return ntohl(((struct sockaddr_in *) entry->ifa_addr)->sin_addr.s_addr);
}
