/*
 * checker.c
 *		checker LOG...: reads every id that the writers saw, and counts the
 *		breaches of promises 1 to 4.
 */
#include <string.h>

#include "torture.h"

#define MAX_DOMAINS 10000

/* Ids of one server, layout and shard that follow each other in a batch. */
typedef struct Run
{
	int64_t group[3];
	int64_t began;
	int64_t ended;
	int64_t first;
	int64_t last;
} Run;

typedef struct Array
{
	void *items;
	size_t count;
	size_t room;
} Array;

static Array ids[MAX_DOMAINS][LAYOUTS];
static Array runs;
static long long total, repeated, unordered, reissued, dishonest;

static void *
append(Array *array, size_t size)
{
	if (array->count == array->room)
	{
		void *larger;

		array->room = array->room * 2 + 1024;
		if ((larger = realloc(array->items, array->room * size)) == NULL)
			fail("memory");
		array->items = larger;
	}
	return (char *) array->items + size * array->count++;
}

static void
read_batch(FILE *log, const Batch *batch)
{
	int64_t epoch = layouts[batch->layout].epoch;
	int tick = layouts[batch->layout].tick;
	int shift = layouts[batch->layout].time_shift;
	Run *run = NULL;

	for (int64_t i = 0; i < batch->count; i++, total++)
	{
		int64_t id;
		int64_t time;
		int64_t shard;

		if (fread_unlocked(&id, 8, 1, log) != 1 ||
			batch->domain >= MAX_DOMAINS)
			fail("log");
		*(int64_t *) append(&ids[batch->domain][batch->layout], 8) = id;

		time = epoch + (id >> shift) * tick;
		dishonest +=
			id < 0 || time + tick <= batch->earliest || time > batch->latest;
		reissued += id >> shift <= batch->held >> shift;

		shard = id & layouts[batch->layout].shard_mask;
		if (run == NULL || run->group[2] != shard)
		{
			run = append(&runs, sizeof(Run));
			*run = (Run){{batch->server, batch->layout, shard},
						 batch->began,
						 batch->ended,
						 id,
						 -1};
		}
		unordered += id <= run->last;
		run->last = id;
	}
}

static int
compare_ids(const void *a, const void *b)
{
	return (*(const int64_t *) a > *(const int64_t *) b) -
		   (*(const int64_t *) a < *(const int64_t *) b);
}

static int
compare_groups(const Run *a, const Run *b)
{
	return memcmp(a->group, b->group, sizeof(a->group));
}

static int
compare_runs(const void *a, const void *b)
{
	int order = compare_groups(a, b);

	return order ? order
				 : compare_ids(&((const Run *) a)->last,
							   &((const Run *) b)->last);
}

static void
count_repeats(Array *array)
{
	int64_t *id = array->items;

	if (array->count > 0)
		qsort(id, array->count, 8, compare_ids);
	for (size_t i = 1; i < array->count; i++)
		repeated += id[i] == id[i - 1];
}

/*
 * A run is out of order if one that reaches its first id had ended before it
 * began.  So sort them by last id, and know for each place the earliest end
 * from there to the end of the group.
 */
static void
count_unordered(void)
{
	Run *run = runs.items;

	if (runs.count == 0)
		return;
	qsort(run, runs.count, sizeof(Run), compare_runs);
	for (size_t i = runs.count - 1; i > 0; i--)
		if (compare_groups(&run[i - 1], &run[i]) == 0 &&
			run[i].ended < run[i - 1].ended)
			run[i - 1].ended = run[i].ended;

	for (size_t i = 0; i < runs.count; i++)
	{
		size_t reach = i;

		while (reach > 0 && compare_groups(&run[reach - 1], &run[i]) == 0 &&
			   run[reach - 1].last >= run[i].first)
			reach--;
		unordered += run[reach].ended < run[i].began;
	}
}

int
main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
	{
		FILE *log = fopen(argv[i], "r");
		Batch batch;

		if (log == NULL)
			fail(argv[i]);
		while (fread(&batch, sizeof(batch), 1, log) == 1)
			read_batch(log, &batch);
		fclose(log);
	}
	for (int domain = 0; domain < MAX_DOMAINS; domain++)
		for (int layout = 0; layout < LAYOUTS; layout++)
			count_repeats(&ids[domain][layout]);
	count_unordered();

	printf("ids %lld repeated %lld unordered %lld reissued %lld dishonest %lld\n",
		   total, repeated, unordered, reissued, dishonest);
	return 0;
}
