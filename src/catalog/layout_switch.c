/*
 * layout_switch.c
 *		Has this database switched on other layouts than 'standard'?
 *
 * The switch is the extension snowflake_layouts.  Without it, only standard
 * ids can be made.  With it, a call that reads ids must name their layout.
 */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/syscache.h"

#include "common/version.h"
#include "catalog/layout_switch.h"
#include "catalog/layout_type.h"
#include "catalog/our_function.h"

static uint64 changes = 1;
static uint64 read_at; /* "changes", when we last read the catalog */
static bool is_on;
static bool has_rule; /* is the extension at a version that has the switch? */

static void notice_change(Datum arg, int cache, uint32 hash);

/*
 * The server does not announce changes of pg_extension.  But creating,
 * updating or dropping either extension changes a function as well.
 */
void
layout_switch_init(void)
{
	CacheRegisterSyscacheCallback(PROCOID, notice_change, 0);
}

bool
layout_switch_is_on(void)
{
	/* A change that arrives while we read outdates the answer at once. */
	if (unlikely(read_at != changes))
	{
		uint64 started_at = changes;
		char *version = SNOWFLAKE_VERSION;

		is_on = OidIsValid(extension_schema("snowflake_layouts", NULL));
		extension_schema("snowflake", &version);
		has_rule = version_number(version) >= version_number("3.0");
		read_at = started_at;
	}
	return is_on;
}

/* Inserts must not stop between a restart and the extension's update. */
void
layout_switch_check(const Layout *layout)
{
	if (!layout_switch_is_on() && has_rule)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("layout \"%s\" is not switched on in this database",
					   layout_to_text(layout)),
				errdetail("With the switch, every call that reads or builds an id must name its layout, so that none is misread."),
				errhint("Run \"CREATE EXTENSION snowflake_layouts;\" as the database's owner."));
}

static void
notice_change(Datum arg, int cache, uint32 hash)
{
	changes++;
}
