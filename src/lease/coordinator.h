/*
 * coordinator.h
 *		The compare-and-swap store that holds the claims.
 *
 * Each kind is a module of its own, snowflake_<kind>, so that the server does
 * not depend on any client library.  Its functions run in a short-lived
 * process that talks to one member: they may block, need free nothing, and
 * raise an error when they fail.
 */
#ifndef SNOWFLAKE_COORDINATOR_H
#define SNOWFLAKE_COORDINATOR_H

#include "pure/address.h"
#include "pure/claim_record.h"
#include "common/version.h"

/* The most keys in one fetch; also etcd's default limit for a transaction. */
#define MAX_FETCH 128

typedef struct StoredKey
{
	char name[MAX_PREFIX_TEXT + 32];
	bool exists;
	int64 version;
	char value[MAX_RECORD_TEXT]; /* cut short, if it does not fit */
} StoredKey;

typedef struct Coordinator
{
	/* The password is NULL if the address names no user. */
	void (*connect)(const Address *address, const char *member,
					const char *password);

	/* Fill in keys that are zeroed but for their names. */
	void (*fetch)(StoredKey *keys, int count);

	/*
	 * Write the value, only if the key is still as it was fetched.  There is
	 * no result, since a reply can be lost: the caller fetches the key again.
	 */
	void (*write_if_unchanged)(const StoredKey *key, const char *value);

	/*
	 * A worker that restarts after an install meets another version's module.
	 */
	const char *version;
} Coordinator;

/* What a module exports. */
extern PGDLLEXPORT const Coordinator *snowflake_coordinator(void);

#endif
