/*
 * shard.c
 *		Which shard a call draws from.
 *
 * The choice is made anew for each id, so it follows the settings at once.
 */
#include "postgres.h"

#include "access/xlog.h"

#include "common/settings.h"
#include "catalog/layout_type.h"
#include "shard/host.h"
#include "shard/shard.h"

/* Why there is no shard.  The values are negative, so they can be returned in
 * place of a shard. */
typedef enum Obstacle
{
	LEASE_BYPASSED = -20,
	NO_SPLIT,
	DATACENTER_TOO_WIDE,
	REQUESTED_TOO_WIDE,
	REQUESTED_NOT_HELD,
	REQUESTED_ELSEWHERE,
	NO_SHARD_BITS,
	OWN_SHARED,
	OWN_MISSING,
	OWN_TOO_WIDE
} Obstacle;

static inline int32 datacenter_of(const Claim *claim);
static inline int64 own_number(int bits, const Claim *claim);

/* As shard_find(), for every case. */
int32
shard_work_out(const Layout *layout, int64 requested, const Claim *claim)
{
	int32 datacenter = datacenter_of(claim);
	int bits = layout->shard_bits;
	int64 own;

	if (settings.shard_source == SOURCE_LEASE &&
		(requested != OWN_SHARD || bits == 0))
		return LEASE_BYPASSED;

	if (datacenter >= 0)
	{
		if (layout->datacenter_bits == 0)
			return NO_SPLIT;
		if (datacenter > field_max(layout->datacenter_bits))
			return DATACENTER_TOO_WIDE;
		bits = layout_worker_bits(layout);
	}

	if (requested != OWN_SHARD)
	{
		if (requested < 0 || requested > field_max(layout->shard_bits))
			return REQUESTED_TOO_WIDE;
		if (!shard_list_contains(settings.logical_shards, (int32) requested) &&
			shard_find(layout, OWN_SHARD, claim) != requested)
			return REQUESTED_NOT_HELD;
		if (datacenter >= 0 && requested >> bits != datacenter)
			return REQUESTED_ELSEWHERE;
		return (int32) requested;
	}

	if (settings.shard_is_shared && settings.shard_source == SOURCE_SETTING)
		return OWN_SHARED;

	/* On Citus, shard_find() has let the one node with shard 0 through. */
	if (layout->shard_bits == 0)
		return settings.has_citus ? NO_SHARD_BITS : 0;
	own = own_number(bits, claim);
	if (own < 0)
		return OWN_MISSING;
	if (own > field_max(bits))
		return OWN_TOO_WIDE;
	return Max(datacenter, 0) << bits | (int32) own;
}

/*
 * Returns the shard or raises an error, except that a lease that is not there
 * yet gives -1: the caller may wait for it.
 */
int32
shard_require(const Layout *layout, int64 requested, const Claim *claim)
{
	int32 shard = shard_find(layout, requested, claim);
	int32 datacenter = datacenter_of(claim);
	int bits =
		datacenter < 0 ? layout->shard_bits : layout_worker_bits(layout);

	/* A standby has its primary's settings, and so would use its shard. */
	if (settings.shard_source != SOURCE_LEASE && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot generate snowflake ids on a standby"),
				errhint("Use the primary, or set snowflake.shard_source to 'lease' so that the standby has a shard of its own."));

	if (shard == LEASE_BYPASSED && requested != OWN_SHARD)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot name shard %d on a server that leases its shard",
					   (int) requested),
				errhint("Leave out the shard argument, or use another snowflake.shard_source."));
	if (shard == LEASE_BYPASSED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("layout \"%s\" has no shard bits to hold a leased shard",
					   layout_to_text(layout)),
				errhint("Use a layout with shard bits, or another snowflake.shard_source."));
	if (shard == NO_SPLIT)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake.datacenter_id is %d, but layout \"%s\" has no datacenter bits",
					   datacenter, layout_to_text(layout)),
				errhint("Add datacenter=N to the layout, or set snowflake.datacenter_id to -1."));
	if (shard == REQUESTED_NOT_HELD)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shard %d is not held by this server", (int) requested),
				errhint("If no other server holds it, add it to snowflake.logical_shards and reload."));
	if (shard == REQUESTED_ELSEWHERE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shard %d belongs to datacenter %d, but snowflake.datacenter_id is %d",
					   (int) requested, (int) (requested >> bits), datacenter),
				errhint("Name a shard from %d to %d.", datacenter << bits,
						datacenter << bits | (int) field_max(bits)));
	if (shard == NO_SHARD_BITS)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("layout \"%s\" has no shard bits to tell Citus nodes apart",
					   layout_to_text(layout)),
				errhint("Use a layout with shard bits, or generate only on the node whose snowflake.shard_id is 0."));
	if (shard == OWN_SHARED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use snowflake shard %d, which Citus may have copied to every node",
					   settings.shard_id),
				errdetail("The value of snowflake.shard_id was set for a role, a database, a function or a session."),
				errhint("Remove it, as with ALTER ROLE or ALTER DATABASE ... RESET snowflake.shard_id. Then reconnect, and run \"SELECT snowflake_set_shard(N);\" on each node, with a number of its own."));
	if (shard == OWN_MISSING && settings.shard_source == SOURCE_SETTING)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake.shard_id is not set"),
				errhint("Run \"SELECT snowflake_set_shard(N);\" as a superuser, with a number N from 0 to %d that no other server has.",
						(int) field_max(bits)));
	if (shard == OWN_MISSING && settings.shard_source != SOURCE_LEASE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake cannot derive a shard from this host"),
				errdetail("%s", host_cause.text),
				settings.shard_source == SOURCE_IP
					? errhint("Set snowflake.ip_network to a network in which this host has one address, and no other host has the same. Then restart the server.")
					: errhint("Give the host a name such as db-3, or change snowflake.shard_source. Then restart the server."));

	if (shard == DATACENTER_TOO_WIDE)
		layout_check_field(layout, "datacenter", datacenter,
						   layout->datacenter_bits);
	if (shard == REQUESTED_TOO_WIDE)
		layout_check_field(layout, "shard", requested, layout->shard_bits);
	if (shard == OWN_TOO_WIDE)
		layout_check_field(layout, datacenter < 0 ? "shard" : "worker",
						   own_number(bits, claim), bits);
	return Max(shard, -1);
}

/* A claim holds for the datacenter it was made in, whatever a reload says. */
static inline int32
datacenter_of(const Claim *claim)
{
	return claim->shard >= 0 ? claim->datacenter : settings.datacenter_id;
}

static inline int64
own_number(int bits, const Claim *claim)
{
	if (likely(settings.shard_source == SOURCE_SETTING))
		return settings.shard_id;
	if (settings.shard_source == SOURCE_LEASE)
		return claim->shard;
	if (settings.shard_source == SOURCE_IP && host_number >= 0)
		return host_number & field_max(bits);
	return host_number;
}
