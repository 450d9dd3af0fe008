/*
 * zookeeper.c
 *		Claims in ZooKeeper, as persistent nodes.
 *
 * They are not ephemeral: the next holder needs to read the last one's claim.
 * The library's threads run store_reply() and nothing else of ours.
 */
#include "postgres.h"

#include <semaphore.h>

#define THREADED
#include <zookeeper/zookeeper.h>

#include "fmgr.h"

#include "lease/coordinator.h"

PG_MODULE_MAGIC;

#define SESSION_MS 10000

static zhandle_t *zookeeper;
static const struct ACL_vector *acl = &ZOO_OPEN_ACL_UNSAFE;

/* Posted for each reply to a fetch, after it has been stored. */
static sem_t replies;
static int fetch_result = ZOK;

static void zookeeper_connect(const Address *address, const char *member,
							  const char *password);
static void zookeeper_fetch(StoredKey *keys, int count);
static void zookeeper_write(const StoredKey *key, const char *value);
static void store_reply(int result, const char *value, int length,
						const struct Stat *stat, const void *data);
static int create(const char *path, const char *value, int level);
static void check(int result);

const Coordinator *
snowflake_coordinator(void)
{
	static const Coordinator functions = {zookeeper_connect, zookeeper_fetch,
										  zookeeper_write, SNOWFLAKE_VERSION};

	return &functions;
}

static void
zookeeper_connect(const Address *address, const char *member,
				  const char *password)
{
	char *login;

	/*
	 * The library takes the port from the last colon, and knows no brackets.
	 */
	if (*member == '[')
		member = psprintf("%.*s%s", (int) strcspn(member + 1, "]"), member + 1,
						  strrchr(member, ':'));

	zoo_set_debug_level(0); /* silent: it would write to the server's log */
	if (sem_init(&replies, 0, 0) != 0 ||
		!(zookeeper = zookeeper_init(member, NULL, SESSION_MS, NULL, NULL, 0)))
		ereport(ERROR, errmsg("could not resolve the address of ZooKeeper"));
	if (password == NULL)
		return;

	login = psprintf("%s:%s", address->user, password);
	check(zoo_add_auth(zookeeper, "digest", login, (int) strlen(login), NULL,
					   NULL));
	acl = &ZOO_CREATOR_ALL_ACL;
}

/* All requests go out before we wait, so a fetch is one round trip. */
static void
zookeeper_fetch(StoredKey *keys, int count)
{
	for (int i = 0; i < count; i++)
		check(zoo_aget(zookeeper, keys[i].name, 0, store_reply, &keys[i]));
	while (count > 0)
		count -= sem_wait(&replies) == 0;
	check(fetch_result);
}

static void
zookeeper_write(const StoredKey *key, const char *value)
{
	int result = key->exists ? zoo_set(zookeeper, key->name, value,
									   (int) strlen(value), (int) key->version)
							 : create(key->name, value, 0);

	if (result != ZBADVERSION && result != ZNODEEXISTS)
		check(result);
}

static void
store_reply(int result, const char *value, int length, const struct Stat *stat,
			const void *data)
{
	StoredKey *key = (StoredKey *) data;

	/* Version -1 would make the write unconditional. */
	if (result == ZOK && stat->version == -1)
		result = ZMARSHALLINGERROR;

	if (result == ZOK)
	{
		key->exists = true;
		key->version = stat->version;
		if (length > 0)
			memcpy(key->value, value,
				   Min((size_t) length, sizeof(key->value) - 1));
	}
	else if (result != ZNONODE)
		fetch_result = result;
	sem_post(&replies);
}

/*
 * Creates missing parents too.  Level 0 is a key, and level 1 our prefix.
 * Those above may be shared with other applications, so our login does not
 * guard them.
 */
static int
create(const char *path, const char *value, int level)
{
	const struct ACL_vector *guard = level <= 1 ? acl : &ZOO_OPEN_ACL_UNSAFE;
	const char *slash = strrchr(path, '/');
	int length = (int) strlen(value);
	int result = zoo_create(zookeeper, path, value, length, guard, 0, NULL, 0);

	if (result != ZNONODE || slash == path)
		return result;
	result = create(pnstrdup(path, slash - path), "", level + 1);
	if (result != ZOK && result != ZNODEEXISTS)
		return result;
	return zoo_create(zookeeper, path, value, length, guard, 0, NULL, 0);
}

static void
check(int result)
{
	if (result != ZOK)
		ereport(ERROR,
				errmsg("could not talk to ZooKeeper: %s", zerror(result)));
}
