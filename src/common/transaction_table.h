/*
 * transaction_table.h
 *		A hash table that lasts until the transaction ends.
 */
#ifndef SNOWFLAKE_TRANSACTION_TABLE_H
#define SNOWFLAKE_TRANSACTION_TABLE_H

#include "utils/hsearch.h"
#include "utils/memutils.h"

static inline HTAB *
transaction_hash(Size key_size, Size entry_size)
{
	return hash_create("snowflake", 16,
					   &(HASHCTL){.keysize = key_size,
								  .entrysize = entry_size,
								  .hcxt = TopTransactionContext},
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static inline void
transaction_table_forget(void *table)
{
	*(HTAB **) table = NULL;
}

/* Keeps a table in a static variable, which is NULL between transactions. */
static inline HTAB *
transaction_table(HTAB **table, Size key_size, Size entry_size)
{
	MemoryContextCallback *callback;

	if (*table != NULL)
		return *table;
	callback = MemoryContextAlloc(TopTransactionContext, sizeof(*callback));
	*callback = (MemoryContextCallback){transaction_table_forget, table};
	MemoryContextRegisterResetCallback(TopTransactionContext, callback);
	return *table = transaction_hash(key_size, entry_size);
}

#endif
