/*
 * mark_page.h
 *		Reading and writing the sequence snowflake_mark.
 */
#ifndef SNOWFLAKE_MARK_PAGE_H
#define SNOWFLAKE_MARK_PAGE_H

#include "access/htup.h"
#include "storage/bufmgr.h"

/* The sequence, with its one page locked. */
typedef struct MarkPage
{
	Relation relation;
	Buffer buffer;
	HeapTupleData tuple;
	int64 value;	/* clamped to a time */
	XLogRecPtr lsn; /* of the write that left this value */
} MarkPage;

extern bool mark_page_open(MarkPage *page, bool exclusive, bool missing_ok);
extern void mark_page_write(MarkPage *page, int64 value);
extern void mark_page_close(MarkPage *page);

#endif
