/*
 * settings.c
 *		The generator's settings.  They exist only when we are preloaded.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "pure/address.h"
#include "common/compat.h"
#include "common/settings.h"

#define MS_PER_HOUR 3600000

Settings settings;

static char *logical_shards_text;
static char *lease_shards_text;

static const struct config_enum_entry sources[] =
	{{"setting", SOURCE_SETTING, false},
	 {"hostname", SOURCE_HOSTNAME, false},
	 {"ip", SOURCE_IP, false},
	 {"lease", SOURCE_LEASE, false},
	 {NULL, 0, false}};

static void define_clock_settings(void);
static void define_shard_settings(void);
static bool check_shard_list(char **text, void **extra, GucSource source);
static bool check_lease_shards(char **text, void **extra, GucSource source);
static bool check_coordinator(char **text, void **extra, GucSource source);
static void assign_shard_number(int number, void *extra);
static void assign_logical_shards(const char *text, void *extra);
static void assign_lease_shards(const char *text, void *extra);

void
settings_init(void)
{
	/*
	 * At a start the server replaces a malformed value with the default, and
	 * only warns.  For these that would mean using some other server's shard.
	 */
	static const char *const decisive[] = {"snowflake.shard_source",
										   "snowflake.datacenter_id",
										   "snowflake.lease_shards"};
	char *typed[lengthof(decisive)];

	for (int i = 0; i < (int) lengthof(decisive); i++)
	{
		const char *value = GetConfigOption(decisive[i], true, false);

		typed[i] = value ? pstrdup(value) : NULL;
	}

	define_clock_settings();
	define_shard_settings();

	for (int i = 0; i < (int) lengthof(decisive); i++)
		if (typed[i] != NULL &&
			set_config_option(decisive[i], typed[i], PGC_POSTMASTER,
							  PGC_S_FILE, GUC_ACTION_SET, false, DEBUG1,
							  false) == 0)
			settings.malformed = decisive[i];
}

const char *
settings_source_name(void)
{
	return sources[settings.shard_source].name;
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

static void
define_clock_settings(void)
{
	DefineCustomIntVariable("snowflake.max_drift",
							"How far id time may run ahead of the clock.",
							"-1 means no limit.", &settings.clock.max_drift,
							1000, -1, PG_INT32_MAX, PGC_SIGHUP, GUC_UNIT_MS,
							NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.max_wait",
							"The longest wait for the clock or for a lease.",
							"A call that would wait longer fails at once.",
							&settings.clock.max_wait, 5000, 0, PG_INT32_MAX,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.reserve",
							"How far ahead of the ids the mark is written.",
							NULL, &settings.clock.reserve, 1000, 1,
							24 * MS_PER_HOUR, PGC_SIGHUP, GUC_UNIT_MS, NULL,
							NULL, NULL);
	DefineCustomIntVariable("snowflake.max_leap",
							"The largest forward step of the clock that is believed.",
							"-1 believes any step.", &settings.max_leap,
							7 * 24 * 3600, -1, PG_INT32_MAX, PGC_SIGHUP,
							GUC_UNIT_S, NULL, NULL, NULL);
}

static void
define_shard_settings(void)
{
	DefineCustomEnumVariable("snowflake.shard_source",
							 "Where this server's shard comes from.", NULL,
							 &settings.shard_source, SOURCE_SETTING, sources,
							 PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.shard_id", "This server's shard.",
							"No two live servers may have the same one. -1 means unset.",
							&settings.shard_id, -1, -1, PG_INT32_MAX,
							PGC_SUSET, 0, NULL, assign_shard_number, NULL);
	DefineCustomIntVariable("snowflake.datacenter_id",
							"The datacenter part of the shard.",
							"-1 means that the shard is not split.",
							&settings.datacenter_id, -1, -1, PG_INT32_MAX,
							PGC_SIGHUP, 0, NULL, assign_shard_number, NULL);
	DefineCustomStringVariable("snowflake.logical_shards",
							   "The shards that a call may name.", NULL,
							   &logical_shards_text, "", PGC_SIGHUP, 0,
							   check_shard_list, assign_logical_shards, NULL);
	DefineCustomStringVariable("snowflake.coordinator",
							   "The etcd or ZooKeeper that holds the leases.",
							   NULL, &settings.coordinator, "", PGC_SIGHUP,
							   GUC_SUPERUSER_ONLY, check_coordinator, NULL,
							   NULL);
	DefineCustomStringVariable("snowflake.lease_shards",
							   "The shards that this server may lease.", NULL,
							   &lease_shards_text, "0-1023", PGC_SIGHUP, 0,
							   check_lease_shards, assign_lease_shards, NULL);
	DefineCustomIntVariable("snowflake.lease_time",
							"How far ahead a leased shard is claimed.", NULL,
							&settings.lease_time, MS_PER_HOUR / 6, 1000,
							PG_INT32_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL,
							NULL);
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

	/* Log neither the value nor its statement: it may hold a password. */
	debug_query_string = NULL;
	GUC_check_errmsg("invalid value for parameter \"snowflake.coordinator\"");
	GUC_check_errdetail("%s", cause.text);
	GUC_check_errhint("Write it as in 'etcd://a:2379,b:2379/snowflake'.");
	return false;
}

static void
assign_shard_number(int number, void *extra)
{
	settings.shard_changes++;
}

static void
assign_logical_shards(const char *text, void *extra)
{
	settings.shard_changes++;
	settings.logical_shards = extra;
}

static void
assign_lease_shards(const char *text, void *extra)
{
	settings.lease_shards = extra;
}
