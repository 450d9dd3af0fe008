/*
 * held_ids.h
 *		Tells whether a table, with its partitions or children, holds an id.
 */
#ifndef SNOWFLAKE_HELD_IDS_H
#define SNOWFLAKE_HELD_IDS_H

typedef struct HeldIds HeldIds;

extern HeldIds *held_ids_read(Oid root, const char *column);
extern bool held_ids_contain(HeldIds *held, int64 id);

#endif
