/*
 * survey.c
 *		The shards that are taken, as the lease worker last saw them.
 *
 * The survey is only shown to users, and no id depends on it.  The gate's lock
 * guards it.
 */
#include "postgres.h"

#include "common/settings.h"
#include "state/gate.h"
#include "lease/survey.h"

static Survey *shared;

static Size size_with(int count);

void
survey_attach(void)
{
	shmem_attach("snowflake survey",
				 size_with(settings_leased() ? MAX_SURVEYED : 0),
				 (void **) &shared);
}

void
survey_publish(const Survey *survey)
{
	gate_lock(LW_EXCLUSIVE);
	memcpy(shared, survey, size_with(survey->count));
	gate_unlock();
}

/* Returns a copy. */
Survey *
survey_current(void)
{
	Survey *copy = palloc(sizeof(Survey));

	gate_lock(LW_SHARED);
	memcpy(copy, shared, size_with(shared->count));
	gate_unlock();
	return copy;
}

static Size
size_with(int count)
{
	return offsetof(Survey, taken) + count * sizeof(TakenShard);
}
