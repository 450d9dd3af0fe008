/*
 * host_name_test.c
 *		Names that somebody numbered give a shard, and generated ones never do.
 */
#include "c.h"

#include "pure/host_name.h"

#include "unit.h"

static void
append_random(char *name, const char *alphabet, int count)
{
	for (name += strlen(name); count > 0; count--)
		*name++ = alphabet[random_between(0, (int64) strlen(alphabet) - 1)];
}

void
test_host_name(void)
{
	static const struct
	{
		const char *name;
		int64 shard; /* -1 if it is refused */
	} cases[] = {{"db-3", 3},
				 {"db03", 3},
				 {"db_4", 4},
				 {"5", 5},
				 {"pg15db2", 2},
				 {"dc1-db07.example.org", 7},
				 {"postgres-prod-12", 12},
				 {"pg-15-2-3", 3},
				 {"eu-pgsql2", 2},
				 {"eu-node7", 7},
				 {"pgdb2", 2},
				 {"cafe12", 12},
				 {"", -1},
				 {"db", -1},
				 {"db.dc2", -1},
				 {"10.0.0.5", -1},
				 {"db-2147483648", -1},
				 {"ip-10-0-1-23.ec2.internal", -1},
				 {"10-244-0-7", -1},
				 {"3f4a9c1b2e07", -1},
				 {"abcdefabcd07", -1},
				 {"i-0abcdefabcdefab12", -1},
				 {"pg-7d9f8b6c5d-x2kq7", -1},
				 {"pg-xkqb7", -1},
				 {"runner-a1y2z3", -1}};
	Cause cause;
	int64 shard;

	for (size_t i = 0; i < lengthof(cases); i++)
		CHECK((host_name_parse(cases[i].name, &shard, &cause) ? shard : -1) ==
			  cases[i].shard);

	for (int i = 0; i < 100000; i++)
	{
		char container[16] = "";
		char pod[32] = "pg-7d9f8b6c5d-";

		append_random(container, "0123456789abcdef", 12);
		append_random(pod, "bcdfghjklmnpqrstvwxz2456789", 5);
		CHECK(!host_name_parse(container, &shard, &cause));
		CHECK(!host_name_parse(pod, &shard, &cause));
	}
}
