/*
 * settings.c
 *		The generator's settings.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"
#include "utils/inet.h"
#include "utils/memutils.h"

#include "pure/address.h"
#include "common/compat.h"
#include "common/settings.h"

#define MS_PER_HOUR 3600000

#define BAD_COORDINATOR "invalid value for parameter \"snowflake.coordinator\""
#define COORDINATOR_HINT "Write it as in 'etcd://a:2379,b:2379/snowflake'."

/* The library may be loaded in the middle of a parallel query. */
#define FLAGS GUC_ALLOW_IN_PARALLEL

/* The server asserts that a variable starts at zero or at its default. */
Settings settings = {.on_copy = ON_COPY_REFUSE};

static char *logical_shards_text;
static char *lease_shards_text;

static const struct config_enum_entry sources[] =
	{{"setting", SOURCE_SETTING, false}, {"hostname", SOURCE_HOSTNAME, false},
	 {"ip", SOURCE_IP, false},			 {"lease", SOURCE_LEASE, false},
	 {"citus", SOURCE_CITUS, false},	 {NULL, 0, false}};

static const struct config_enum_entry copy_policies[] =
	{{"warn", ON_COPY_WARN, false},
	 {"refuse", ON_COPY_REFUSE, false},
	 {"allow", ON_COPY_ALLOW, false},
	 {NULL, 0, false}};

static struct config_generic *find_setting(const char *name);
static List *settings_given(void);
static bool can_do_without(const struct config_generic *lost);
static void define_clock_settings(void);
static void define_shard_settings(void);
static bool check_shard_id(int *number, void **extra, GucSource source);
static bool check_shard_list(char **text, void **extra, GucSource source);
static bool check_lease_shards(char **text, void **extra, GucSource source);
static bool check_coordinator(char **text, void **extra, GucSource source);
static bool check_ip_network(char **text, void **extra, GucSource source);
static void assign_shard_id(int number, void *extra);
static void assign_logical_shards(const char *text, void *extra);
static void assign_lease_shards(const char *text, void *extra);

/*
 * Until now the server has held our settings as unchecked text.  It replaces a
 * value that is malformed, or that came from someone who may not set it, with
 * the built-in default, and only warns.  The default could mean another
 * server's shard, so we look for the values that were lost in this way.
 */
void
settings_init(void)
{
	List *before = settings_given();
	ListCell *cell;

	settings.preloaded = process_shared_preload_libraries_in_progress;

	/* Citus refuses to start unless it is preloaded first, and so before us. */
	settings.has_citus = GetConfigOption("citus.version", true, false) != NULL;
	define_clock_settings();
	define_shard_settings();

	foreach (cell, before)
	{
		struct config_generic *given = lfirst(cell);

		if (find_setting(given->name)->reset_source == PGC_S_DEFAULT &&
			!can_do_without(given))
			settings.rejected =
				MemoryContextStrdup(TopMemoryContext, given->name);
	}
	MarkGUCPrefixReserved("snowflake");
}

/* Gives a setting the value that the configuration files have for it, if any. */
bool
settings_reread(const char *name)
{
	ConfigVariable *head = NULL;
	ConfigVariable *tail = NULL;
	const char *value = NULL;

	if (!ParseConfigFile(ConfigFileName, true, NULL, 0, 0, LOG, &head,
						 &tail) ||
		!ParseConfigFile(PG_AUTOCONF_FILENAME, false, NULL, 0, 0, LOG, &head,
						 &tail))
		return false;
	for (ConfigVariable *item = head; item != NULL; item = item->next)
		if (item->name != NULL && pg_strcasecmp(item->name, name) == 0)
			value = item->value;
	return value == NULL ||
		   set_config_option(name, value, PGC_SIGHUP, PGC_S_FILE,
							 GUC_ACTION_SET, true, LOG, false) > 0;
}

/* Where the present value of a setting came from. */
GucSource
settings_source_of(const char *name)
{
	return find_setting(name)->source;
}

/* Raise an error unless the settings can be relied on. */
void
settings_require(void)
{
	if (settings.rejected)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				settings.preloaded
					? errmsg("%s was malformed when the server started",
							 settings.rejected)
					: errmsg("%s was rejected when this session loaded snowflake",
							 settings.rejected),
				settings.preloaded
					? errhint("The server's log gives the value and the cause. Correct it and restart the server.")
					: errhint("A warning gave the cause. Set it correctly, and in the server's configuration alone, then reconnect."));

	if (!settings.preloaded && settings.shard_source != SOURCE_SETTING)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake must be loaded via shared_preload_libraries for shard source \"%s\"",
					   settings_source_name()),
				errhint("Add 'snowflake' to shared_preload_libraries and restart the server."));
}

/*
 * The risky functions check the caller's rights themselves.  An ACL would be
 * opened by GRANT ON ALL FUNCTIONS, or make that statement fail.
 */
void
settings_require_administrator(const char *action)
{
	if (pg_parameter_aclcheck(SHARD_SETTING, GetUserId(), ACL_ALTER_SYSTEM) !=
		ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to %s", action),
				errhint("Run it as a superuser, or as a role that has been granted ALTER SYSTEM ON PARAMETER " SHARD_SETTING
						"."));
}

/* Reads a.b.c.d/bits, and gives the result in the host's byte order. */
bool
settings_ip_network(const char *text, uint32 *network, uint32 *mask)
{
	uint32 address = 0;
	int bits = strchr(text, '/') ? pg_inet_net_pton(PGSQL_AF_INET, text,
													&address, sizeof(address))
								 : -1;

	*mask = bits > 0 ? PG_UINT32_MAX << (32 - bits) : 0;
	*network = ntohl(address) & *mask;
	return bits >= 0;
}

const char *
settings_source_name(void)
{
	return sources[settings.shard_source].name;
}

/* The start of a hint: how this server can be given shard N. */
const char *
settings_shard_advice(void)
{
	return AllowAlterSystem
			   ? "Run \"SELECT snowflake_set_shard(N);\" as a superuser"
			   : "Put \"snowflake.shard_id = N\" in the server's configuration and reload";
}

/*
 * The largest forward step that we believe, in ms.  It includes the reserve,
 * by which a healthy mark leads the clock.
 */
int64
settings_leap_limit(void)
{
	if (settings.max_leap < 0)
		return TIME_END;
	return settings.max_leap * INT64CONST(1000) + settings.clock.reserve;
}

/* The most by which a burst puts the mark ahead of a correct clock, in ms. */
int64
settings_healthy_lead(void)
{
	return (int64) settings.clock.reserve + Max(settings.clock.max_drift, 0);
}

static struct config_generic *
find_setting(const char *name)
{
	int count;
	struct config_generic **all = all_settings(&count);

	for (int i = 0; i < count; i++)
		if (pg_strcasecmp(all[i]->name, name) == 0)
			return all[i];
	elog(ERROR, "setting \"%s\" does not exist", name);
}

/* Those of our settings that a file, a role or a connection has a value for. */
static List *
settings_given(void)
{
	int count;
	struct config_generic **all = all_settings(&count);
	List *given = NIL;

	for (int i = 0; i < count; i++)
		if (all[i]->reset_source != PGC_S_DEFAULT &&
			pg_strncasecmp(all[i]->name, "snowflake.", 10) == 0)
		{
			struct config_generic *copy = palloc(sizeof(*copy));

			copy->name = pstrdup(all[i]->name);
			copy->reset_source = all[i]->reset_source;
			given = lappend(given, copy);
		}
	return given;
}

/*
 * May ids be drawn although this setting's value was rejected?  Not if it
 * chooses the shard.  Any other value that was given for a database, a role or
 * a connection is ignored, but it has hidden the server's own value, which may
 * be stricter than the default.  So that one has to be put back.
 */
static bool
can_do_without(const struct config_generic *lost)
{
	const char *name = lost->name + strlen("snowflake.");

	if (pg_strcasecmp(name, "shard_source") == 0 ||
		pg_strcasecmp(name, "datacenter_id") == 0)
		return false;
	if (settings.preloaded)
		return pg_strcasecmp(name, "lease_shards") != 0 &&
			   pg_strcasecmp(name, "ip_network") != 0;
	return lost->reset_source <= PGC_S_ARGV ||
		   (pg_strcasecmp(name, "shard_id") != 0 &&
			settings_reread(lost->name));
}

static void
define_clock_settings(void)
{
	DefineCustomIntVariable("snowflake.max_drift",
							"How far id time may run ahead of the clock.",
							"-1 means no limit.", &settings.clock.max_drift,
							1000, -1, PG_INT32_MAX, PGC_SIGHUP,
							FLAGS | GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.max_wait",
							"The longest wait for the clock or for a lease.",
							"A call that would wait longer fails at once.",
							&settings.clock.max_wait, 5000, 0, PG_INT32_MAX,
							PGC_SIGHUP, FLAGS | GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.reserve",
							"How far ahead of the ids the mark is written.",
							NULL, &settings.clock.reserve, 1000, 1,
							24 * MS_PER_HOUR, PGC_SIGHUP, FLAGS | GUC_UNIT_MS,
							NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.max_leap",
							"The largest forward step of the clock that is believed.",
							"-1 believes any step.", &settings.max_leap,
							7 * 24 * 3600, -1, PG_INT32_MAX, PGC_SIGHUP,
							FLAGS | GUC_UNIT_S, NULL, NULL, NULL);
}

static void
define_shard_settings(void)
{
	/* Only a preloaded library may define a setting that needs a restart. */
	GucContext at_start = settings.preloaded ? PGC_POSTMASTER : PGC_SIGHUP;

	DefineCustomEnumVariable("snowflake.shard_source",
							 "Where this server's shard comes from.", NULL,
							 &settings.shard_source, SOURCE_SETTING, sources,
							 at_start, FLAGS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.shard_id", "This server's shard.",
							"No two live servers may have the same one. -1 means unset.",
							&settings.shard_id, -1, -1, PG_INT32_MAX,
							PGC_SUSET, FLAGS, check_shard_id, assign_shard_id,
							NULL);
	DefineCustomIntVariable("snowflake.datacenter_id",
							"The datacenter part of the shard.",
							"-1 means that the shard is not split.",
							&settings.datacenter_id, -1, -1, PG_INT32_MAX,
							PGC_SIGHUP, FLAGS, NULL, NULL, NULL);
	DefineCustomStringVariable("snowflake.logical_shards",
							   "The shards that a call may name.", NULL,
							   &logical_shards_text, "", PGC_SIGHUP, FLAGS,
							   check_shard_list, assign_logical_shards, NULL);
	DefineCustomStringVariable("snowflake.ip_network",
							   "The network whose address gives the shard.",
							   "Empty means the private networks.",
							   &settings.ip_network, "", at_start, FLAGS,
							   check_ip_network, NULL, NULL);
	DefineCustomEnumVariable("snowflake.on_copy",
							 "What a copy of another server does with that server's shards.",
							 NULL, &settings.on_copy, ON_COPY_REFUSE,
							 copy_policies, PGC_SIGHUP, FLAGS, NULL, NULL,
							 NULL);
	DefineCustomStringVariable("snowflake.coordinator",
							   "The etcd or ZooKeeper that holds the leases.",
							   NULL, &settings.coordinator, "", PGC_SIGHUP,
							   FLAGS | GUC_SUPERUSER_ONLY, check_coordinator,
							   NULL, NULL);
	DefineCustomStringVariable("snowflake.lease_shards",
							   "The shards that this server may lease.", NULL,
							   &lease_shards_text, "0-1023", PGC_SIGHUP, FLAGS,
							   check_lease_shards, assign_lease_shards, NULL);
	DefineCustomIntVariable("snowflake.lease_time",
							"How far ahead a leased shard is claimed.", NULL,
							&settings.lease_time, MS_PER_HOUR / 6, 1000,
							PG_INT32_MAX, PGC_SIGHUP, FLAGS | GUC_UNIT_MS,
							NULL, NULL, NULL);
}

/*
 * Citus copies the settings of roles, databases and functions to every node,
 * and can pass SET LOCAL on as well.  Such a value is marked by having an
 * "extra".  Rejecting it here would break dumps and the adding of nodes.
 */
static bool
check_shard_id(int *number, void **extra, GucSource source)
{
	if (!settings.has_citus || source <= PGC_S_ARGV || *number < 0)
		return true;
	*extra = guc_malloc(LOG, 1);
	return *extra != NULL;
}

/* Also rewrites the text, so that equal lists are shown alike. */
static bool
check_shard_list(char **text, void **extra, GucSource source)
{
	static ShardList list;
	StringInfoData tidy;
	Cause cause;
	char *copy;

	if (!shard_list_parse(*text, &list, &cause))
	{
		GUC_check_errdetail("%s", cause.text);
		GUC_check_errhint("Write shards and ranges, as in '0-511, 900'.");
		return false;
	}
	if ((*extra = guc_malloc(LOG, sizeof(list))) == NULL)
		return false;
	memcpy(*extra, &list, sizeof(list));

	initStringInfo(&tidy);
	for (int i = 0; i < list.count; i++)
	{
		appendStringInfo(&tidy, "%s%d", i ? "," : "", list.ranges[i].first);
		if (list.ranges[i].last != list.ranges[i].first)
			appendStringInfo(&tidy, "-%d", list.ranges[i].last);
	}
	if ((copy = guc_malloc(LOG, tidy.len + 1)) != NULL)
	{
		guc_free(*text);
		*text = memcpy(copy, tidy.data, tidy.len + 1);
	}
	pfree(tidy.data);
	return true;
}

static bool
check_lease_shards(char **text, void **extra, GucSource source)
{
	const char *p = *text;

	scan_spaces(&p);
	if (*p != '\0')
		return check_shard_list(text, extra, source);
	GUC_check_errdetail("The list is empty, so no shard could be leased.");
	return false;
}

static bool
check_coordinator(char **text, void **extra, GucSource source)
{
	Address address;
	Cause cause;

	if (address_parse(*text, &address, &cause))
		return true;

	/*
	 * The value may hold a password, so neither it nor a statement that sets
	 * it may reach the log.  The server's own error would log the statement.
	 */
	if (ActivePortal != NULL &&
		ActivePortal->commandTag == CMDTAG_ALTER_SYSTEM)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg(BAD_COORDINATOR), errdetail("%s", cause.text),
				errhint(COORDINATOR_HINT), errhidestmt(true));
	GUC_check_errmsg(BAD_COORDINATOR);
	GUC_check_errdetail("%s", cause.text);
	GUC_check_errhint(COORDINATOR_HINT);
	return false;
}

static bool
check_ip_network(char **text, void **extra, GucSource source)
{
	uint32 network;
	uint32 mask;

	if (**text == '\0' || settings_ip_network(*text, &network, &mask))
		return true;
	GUC_check_errhint("Write one IPv4 network, as in '10.1.0.0/16'.");
	return false;
}

static void
assign_shard_id(int number, void *extra)
{
	settings.shard_is_shared = extra != NULL;
}

static void
assign_logical_shards(const char *text, void *extra)
{
	settings.logical_shards = extra;
}

static void
assign_lease_shards(const char *text, void *extra)
{
	settings.lease_shards = extra;
}
