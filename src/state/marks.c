/*
 * marks.c
 *		The SQL functions that move the marks by hand.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"

#include "common/clock.h"
#include "common/settings.h"
#include "catalog/layout_type.h"
#include "state/cursor_table.h"
#include "state/database_mark.h"
#include "state/gate.h"
#include "state/mark_file.h"
#include "state/shmem.h"

PG_FUNCTION_INFO_V1(snowflake_advance);
PG_FUNCTION_INFO_V1(snowflake_reset_mark);

static int64 reset_marks(void);
static int64 mark_after_reset(void);

Datum
snowflake_advance(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 id = layout_check_id(layout, PG_GETARG_INT64(0));
	int64 time = layout_time(layout, id);
	int64 lead = time - clock_now();
	const ClockPolicy *policy = &settings.clock;

	settings_require();
	shmem_require();
	if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to advance snowflake ids past %lld",
					   (long long) id),
				errhint("Run it as the database's owner."));
	PreventCommandIfReadOnly("snowflake_advance()");

	if (lead >= settings_leap_limit() || time >= TIME_END)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("id %lld is ahead of the clock by more than snowflake.max_leap",
					   (long long) id),
				errdetail("In layout \"%s\" its time is %s.",
						  layout_to_text(layout), time_to_text(time)),
				errhint("Pass the layout that the id was made with, and check the clock."));

	GetTopTransactionId(); /* so that the commit flushes the mark */
	database_mark_advance(time + 1, 0);

	if (policy->max_drift >= 0 && lead - policy->max_drift > policy->max_wait)
		ereport(WARNING,
				errmsg("new ids in this database are refused until the clock nears %s",
					   time_to_text(time)),
				errhint("Correct the clock, or raise snowflake.max_drift."));
	PG_RETURN_VOID();
}

Datum
snowflake_reset_mark(PG_FUNCTION_ARGS)
{
	int64 old;

	settings_require_administrator("reset the snowflake mark");
	settings_require();
	shmem_require();
	if (!RecoveryInProgress())
	{
		PreventCommandIfReadOnly("snowflake_reset_mark()");
		GetTopTransactionId();
	}

	old = reset_marks();
	if (old == 0)
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(time_to_timestamp(old));
}

/*
 * Lowers the marks and the cursors to a new mark, and returns the highest of
 * the old marks.  All are lowered under one lock, because running sessions
 * would otherwise raise each of them again from the others.
 */
static int64
reset_marks(void)
{
	MarkPage page;
	bool was_readable;
	int64 mark;
	int64 old_file;
	int64 old;

	mark_page_find(&page, PAGE_WRITE);
	mark_file_lock();
	was_readable = mark_file_state().readable;
	if (!was_readable)
		mark_file_replace(mark_after_reset());
	mark_page_lock(&page);
	gate_lock(LW_EXCLUSIVE);
	gate_close();

	mark = mark_after_reset();
	old_file = mark_file_lower(mark);
	cursor_table_lower(mark);
	old = database_mark_lower(&page, mark);
	old = Max(old, was_readable ? old_file : 0);
	gate_unlock();
	mark_page_close(&page);

	/* The span is given up now, even if the file then cannot be written. */
	if (old > mark)
		ereport(LOG,
				errmsg("snowflake mark was reset, giving up the span from %s to %s",
					   time_to_text(mark), time_to_text(old)),
				errdetail("Ids that were issued with times in that span may be issued again."));
	else
		ereport(LOG,
				errmsg("snowflake mark was reset, accepting the clock and giving up no known span"));

	if (old_file > mark)
		mark_file_save();
	mark_file_unlock();
	return old;
}

/*
 * Every id handed out so far read the clock before we do now, so this is past
 * all that a correct clock allowed.  With no limit on the drift there is no
 * such bound, and the reserve stands in.
 */
static int64
mark_after_reset(void)
{
	const ClockPolicy *policy = &settings.clock;

	return clock_now() + 1 +
		   (policy->max_drift >= 0 ? policy->max_drift : policy->reserve);
}
