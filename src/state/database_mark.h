/*
 * database_mark.h
 *		The database's mark, which carries uniqueness into every copy of it.
 */
#ifndef SNOWFLAKE_DATABASE_MARK_H
#define SNOWFLAKE_DATABASE_MARK_H

#include "state/mark_page.h"

/* The latest id time that this transaction has drawn; -1: none. */
extern int64 database_mark_drawn;

extern void database_mark_attach(void);
extern int64 database_mark_floor(void);
extern void database_mark_record(void);
extern void database_mark_advance(int64 floor);
extern int64 database_mark_lower(MarkPage *page, int64 mark);

#endif
