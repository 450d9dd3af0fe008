/*
 * shard.c
 *		Which shard a call draws from.
 *
 * The choice is made anew for each id, so it follows the settings at once.
 *
 * Where there is no shard, these functions raise an error that says why if
 * "is_required" is set.  Otherwise they return -1.
 */
#include "postgres.h"

#include "common/settings.h"
#include "catalog/citus.h"
#include "catalog/layout_type.h"
#include "shard/host.h"
#include "shard/shard.h"

#define REFUSE(...)                                                           \
	do                                                                        \
	{                                                                         \
		if (!is_required)                                                     \
			return -1;                                                        \
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),     \
				__VA_ARGS__);                                                 \
	} while (0)

static int64 own_number(int bits, const Claim *claim, bool is_required);
static bool fits(const Layout *layout, const char *field, int64 value,
				 int bits, bool is_required);

/* A lease that is not there yet always gives -1: the caller may wait for it. */
int32
shard_work_out(const Layout *layout, int64 requested, const Claim *claim,
			   bool is_required)
{
	/* A claim holds for the datacenter it was made in, even after a reload. */
	int32 datacenter =
		claim->shard >= 0 ? claim->datacenter : settings.datacenter_id;
	int bits =
		datacenter < 0 ? layout->shard_bits : layout_worker_bits(layout);
	int64 own;

	if (settings.shard_source == SOURCE_LEASE && requested != OWN_SHARD)
		REFUSE(errmsg("cannot name shard %d on a server that leases its shard",
					  (int) requested),
			   errhint("Leave out the shard argument, or use another snowflake.shard_source."));
	if (settings.shard_source == SOURCE_LEASE && layout->shard_bits == 0)
		REFUSE(errmsg("layout \"%s\" has no shard bits to hold a leased shard",
					  layout_to_text(layout)),
			   errhint("Use a layout with shard bits, or another snowflake.shard_source."));
	if (datacenter >= 0 && layout->datacenter_bits == 0)
		REFUSE(errmsg("snowflake.datacenter_id is %d, but layout \"%s\" has no datacenter bits",
					  datacenter, layout_to_text(layout)),
			   errhint("Add datacenter=N to the layout, or set snowflake.datacenter_id to -1."));
	if (datacenter >= 0 && !fits(layout, "datacenter", datacenter,
								 layout->datacenter_bits, is_required))
		return -1;

	if (requested != OWN_SHARD)
	{
		if (!fits(layout, "shard", requested, layout->shard_bits, is_required))
			return -1;
		if (!shard_list_contains(settings.logical_shards, (int32) requested) &&
			shard_find(layout, OWN_SHARD, claim) != requested)
			REFUSE(errmsg("shard %d is not held by this server",
						  (int) requested),
				   errhint("If no other server holds it, add it to snowflake.logical_shards and reload."));
		if (datacenter >= 0 && requested >> bits != datacenter)
			REFUSE(errmsg("shard %d belongs to datacenter %d, but snowflake.datacenter_id is %d",
						  (int) requested, (int) (requested >> bits),
						  datacenter),
				   errhint("Name a shard from %d to %d.", datacenter << bits,
						   datacenter << bits | (int) field_max(bits)));
		return (int32) requested;
	}

	if (settings.shard_is_shared && settings.shard_source == SOURCE_SETTING)
		REFUSE(errmsg("cannot use snowflake shard %d, which Citus may have copied to every node",
					  settings.shard_id),
			   errdetail("The value of snowflake.shard_id was set for a role, a database, a function or a session."),
			   errhint("Remove it, as with ALTER ROLE or ALTER DATABASE ... RESET snowflake.shard_id, and reconnect. To give each node a shard of its own, set snowflake.shard_source to 'citus'."));

	/* An address would give every node the number 0. */
	if (layout->shard_bits == 0 && settings.has_citus &&
		(settings.shard_source == SOURCE_IP ||
		 own_number(0, claim, false) != 0))
		REFUSE(errmsg("layout \"%s\" has no shard bits to tell Citus nodes apart",
					  layout_to_text(layout)),
			   errhint("Use a layout with shard bits, or generate only on the node whose shard is 0."));
	if (layout->shard_bits == 0)
		return 0;

	own = own_number(bits, claim, is_required);
	if (own < 0 || !fits(layout, datacenter < 0 ? "shard" : "worker", own,
						 bits, is_required))
		return -1;
	return Max(datacenter, 0) << bits | (int32) own;
}

/* The number that snowflake.shard_source gives, for a field of this width. */
static int64
own_number(int bits, const Claim *claim, bool is_required)
{
	int32 group;

	if (settings.shard_source == SOURCE_LEASE)
		return claim->shard;
	if (settings.shard_source == SOURCE_SETTING)
	{
		if (settings.shard_id < 0)
			REFUSE(errmsg("snowflake.shard_id is not set"),
				   errhint("%s, with a number N from 0 to %d that no other server has.",
						   settings_shard_advice(), (int) field_max(bits)));
		return settings.shard_id;
	}
	if (settings.shard_source == SOURCE_CITUS)
	{
		if ((group = citus_group()) < 0)
			REFUSE(errmsg("this database has no Citus group number to use as its snowflake shard"),
				   errhint("Create the extension citus in it, or use another snowflake.shard_source."));
		return group;
	}
	if (host_number < 0)
		REFUSE(errmsg("snowflake cannot derive a shard from this host"),
			   errdetail("%s", host_cause.text),
			   settings.shard_source == SOURCE_IP
				   ? errhint("Set snowflake.ip_network to a network in which this host has one address, and no other host has the same. Then restart the server.")
				   : errhint("Give the host a name such as db-3, or change snowflake.shard_source. Then restart the server."));
	return settings.shard_source == SOURCE_IP ? host_number & field_max(bits)
											  : host_number;
}

static bool
fits(const Layout *layout, const char *field, int64 value, int bits,
	 bool is_required)
{
	if (is_required)
		layout_check_field(layout, field, value, bits);
	return value >= 0 && value <= field_max(bits);
}
