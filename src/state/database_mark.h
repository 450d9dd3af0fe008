/*
 * database_mark.h
 *		The database's mark, which carries uniqueness into every copy of it.
 */
#ifndef SNOWFLAKE_DATABASE_MARK_H
#define SNOWFLAKE_DATABASE_MARK_H

#include "state/mark_page.h"

/* What a backend has seen of the mark. */
typedef struct DatabaseMark
{
	int64 floor;
	int64 mark; /* in WAL; an id at or past it needs database_mark_cover() */
} DatabaseMark;

/* The latest id time that this transaction has drawn; -1: none. */
extern int64 database_mark_drawn;

extern void database_mark_attach(void);
extern DatabaseMark database_mark_read(void);
extern bool database_mark_peek(DatabaseMark *seen);
extern int64 database_mark_until(const DatabaseMark *seen);
extern void database_mark_cover(int64 time, uint64 version,
								DatabaseMark *seen);
extern void database_mark_commit(void);
extern void database_mark_advance(int64 floor, int flags);
extern void database_mark_outlast_sync(void);
extern int64 database_mark_lower(MarkPage *page, int64 mark);

#endif
