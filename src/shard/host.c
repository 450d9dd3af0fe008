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

#include "pure/host_name.h"
#include "common/settings.h"
#include "shard/host.h"

int64 host_number = -1;
Cause host_cause;

static bool derive_from_name(void);
static bool derive_from_address(void);
static bool is_candidate(const struct ifaddrs *entry);
static bool is_container_bridge(const char *name);
static uint32 address_of(const struct ifaddrs *entry);
static char *describe(const struct ifaddrs *entry);

void
host_init(void)
{
	if ((settings.shard_source == SOURCE_HOSTNAME && !derive_from_name()) ||
		(settings.shard_source == SOURCE_IP && !derive_from_address()))
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake cannot derive a shard from this host"),
				errdetail("%s", host_cause.text));
}

static bool
derive_from_name(void)
{
	char name[256] = "";
	int64 number;

	if (gethostname(name, sizeof(name) - 1) != 0)
		return reject(&host_cause, "The host's name could not be read: %m.");
	if (!host_name_parse(name, &number, &host_cause))
		return false;

	host_number = number;
	ereport(LOG, errmsg("snowflake derived shard %d from host name \"%s\"",
						(int) number, name));
	return true;
}

/*
 * The address must be the only candidate, since any choice among several might
 * fall on one that other hosts have too.  A container bridge usually has the
 * same address on every host, so it counts only if ip_network names it.
 */
static bool
derive_from_address(void)
{
	struct ifaddrs *all;
	const struct ifaddrs *chosen = NULL;
	const struct ifaddrs *rival = NULL;
	const struct ifaddrs *bridge = NULL;

	if (getifaddrs(&all) != 0)
		return reject(&host_cause,
					  "The host's addresses could not be listed: %m.");
	for (const struct ifaddrs *entry = all; entry != NULL;
		 entry = entry->ifa_next)
	{
		if (!is_candidate(entry))
			continue;
		if (*settings.ip_network == '\0' &&
			is_container_bridge(entry->ifa_name))
			bridge = entry;
		else if (chosen == NULL)
			chosen = entry;
		else if (address_of(entry) != address_of(chosen))
			rival = entry;
	}

	if (rival != NULL)
		(void)
			reject(&host_cause,
				   "The host has several addresses that would do, such as %s and %s.",
				   describe(chosen), describe(rival));
	else if (chosen != NULL)
	{
		host_number = address_of(chosen);
		ereport(LOG,
				errmsg("snowflake derived its shard from address %s",
					   describe(chosen)),
				errdetail("The shard is the low bits: %d of 10 bits, %d of 16.",
						  (int) (host_number & 0x3ff),
						  (int) (host_number & 0xffff)));
	}
	else if (bridge != NULL)
		(void)
			reject(&host_cause,
				   "The host's only private address is %s, a container bridge, and other hosts are likely to have the same.",
				   describe(bridge));
	else if (*settings.ip_network != '\0')
		(void)
			reject(&host_cause,
				   "The host has no address in %.100s on an interface that is up, other than loopback.",
				   settings.ip_network);
	else
		(void)
			reject(&host_cause,
				   "The host has no private IPv4 address (in 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16) on an interface that is up, other than loopback.");
	freeifaddrs(all);
	return host_number >= 0;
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

/* Bridges are known by the names that container and VM managers give them. */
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

static char *
describe(const struct ifaddrs *entry)
{
	return psprintf("%s on %s",
					inet_ntoa(((struct sockaddr_in *) entry->ifa_addr)
								  ->sin_addr),
					entry->ifa_name);
}
