/*
 * mark_page.h
 *		Reading and writing the sequence snowflake_mark.
 */
#ifndef SNOWFLAKE_MARK_PAGE_H
#define SNOWFLAKE_MARK_PAGE_H

#include "access/htup.h"
#include "storage/bufmgr.h"

/* Flags for mark_page_find() and mark_page_open(). */
#define PAGE_WRITE (1 << 0)
#define PAGE_MISSING_OK (1 << 1) /* fail quietly if the extension is gone */
#define PAGE_NO_WAIT (1 << 2)	 /* or if DDL has locked the sequence */

/* The sequence, with its one page. */
typedef struct MarkPage
{
	Relation relation;
	int flags;
	Buffer buffer;
	HeapTupleData tuple;
	int64 value;	/* as a time */
	XLogRecPtr lsn; /* of the write that left this value */
} MarkPage;

extern bool mark_page_find(MarkPage *page, int flags);
extern void mark_page_lock(MarkPage *page);
extern void mark_page_write(MarkPage *page, int64 value);
extern void mark_page_close(MarkPage *page);
extern bool mark_page_peek(int64 *value, XLogRecPtr *lsn);

static inline bool
mark_page_open(MarkPage *page, int flags)
{
	if (!mark_page_find(page, flags))
		return false;
	mark_page_lock(page);
	return true;
}

#endif
