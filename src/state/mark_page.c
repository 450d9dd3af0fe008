/*
 * mark_page.c
 *		Reading and writing the sequence snowflake_mark.
 *
 * It is an ordinary sequence and we log the server's own record for it, so
 * backups, dumps and standbys carry it without this library.  We write its
 * page directly because setval() cannot say "only if higher": between our
 * reading and our writing, a restore could set a value that we would wipe out
 * unseen.  Writing the page also needs no privilege on the sequence, which a
 * careful owner may revoke.
 *
 * Tools that copy sequences add a margin to them, of a million or so.  We
 * store the mark in nanoseconds, so that such a margin hardly moves it.  A
 * restored dump may hold it in milliseconds; the size of the value tells the
 * unit.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xloginsert.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memdebug.h"
#include "utils/rel.h"

#include "pure/layout.h"
#include "common/compat.h"
#include "common/version.h"
#include "catalog/our_function.h"
#include "state/mark_page.h"

#define MARK_SEQUENCE "snowflake_mark"
#define NS_IN_A_MS 1000000

/* No time in ms reaches this.  In ns it is a day in 1970. */
#define LEAST_IN_NS INT64CONST(10000000000000000)

/* Both are forgotten when the sequence is dropped or altered. */
static Oid sequence_oid = InvalidOid;
static struct
{
	BufferDesc *header; /* where we last saw the page; NULL: nowhere */
	BufferTag tag;
	const volatile int64 *stored;
} last_seen;

static Oid find_sequence(void);
static void forget_sequence(Datum arg, Oid relation);
static Form_pg_sequence_data page_data(MarkPage *page);
static int64 stored_to_time(int64 stored);

/*
 * Open the sequence, with the lock that nextval() takes, which only DDL
 * conflicts with.  mark_page_lock() must follow.
 */
bool
mark_page_find(MarkPage *page, int flags)
{
	for (;;)
	{
		Oid oid;

		if (!OidIsValid(sequence_oid))
			sequence_oid = find_sequence();
		oid = sequence_oid;
		if (!OidIsValid(oid) && (flags & PAGE_MISSING_OK))
			return false;
		if (!OidIsValid(oid))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("sequence \"%s\" of extension \"snowflake\" does not exist",
						   MARK_SEQUENCE),
					errhint("Create the extension again, or give the sequence back its name."));

		/*
		 * Taking the lock processes the invalidations of any DDL that came
		 * first.
		 */
		if (!(flags & PAGE_NO_WAIT))
			LockRelationOid(oid, RowExclusiveLock);
		else if (!ConditionalLockRelationOid(oid, RowExclusiveLock))
			return false;
		if (oid == sequence_oid)
		{
			*page = (MarkPage){relation_open(oid, NoLock), flags};
			return true;
		}
		UnlockRelationOid(oid, RowExclusiveLock);
	}
}

void
mark_page_lock(MarkPage *page)
{
	Page bytes;
	ItemId item;

	page->buffer = ReadBuffer(page->relation, 0);
	LockBuffer(page->buffer, (page->flags & PAGE_WRITE) ? BUFFER_LOCK_EXCLUSIVE
														: BUFFER_LOCK_SHARE);
	bytes = BufferGetPage(page->buffer);
	if (PageGetMaxOffsetNumber(bytes) != FirstOffsetNumber)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("sequence \"%s\" is damaged", MARK_SEQUENCE),
				errhint("Create the extension again, then run snowflake_advance() with the largest id."));

	item = PageGetItemId(bytes, FirstOffsetNumber);
	page->tuple.t_data = (HeapTupleHeader) PageGetItem(bytes, item);
	page->tuple.t_len = ItemIdGetLength(item);
	page->value = stored_to_time(page_data(page)->last_value);
	page->lsn = PageGetLSN(bytes);

	if (!BufferIsLocal(page->buffer) &&
		RelationGetRelid(page->relation) == sequence_oid)
	{
		last_seen.header = GetBufferDescriptor(page->buffer - 1);
		last_seen.tag = last_seen.header->tag;
		last_seen.stored = &page_data(page)->last_value;
	}
}

/*
 * Like setval(), this survives a rollback.  It needs no xid, and flushes
 * nothing.
 */
void
mark_page_write(MarkPage *page, int64 value)
{
	/* A time before 1970-04-27 or after 2262 can only be stored in ms. */
	bool in_ns = value >= LEAST_IN_NS / NS_IN_A_MS &&
				 value <= PG_INT64_MAX / NS_IN_A_MS;

	START_CRIT_SECTION();
	*page_data(page) =
		(FormData_pg_sequence_data){.last_value =
										in_ns ? value * NS_IN_A_MS : value,
									.is_called = true};
	MarkBufferDirty(page->buffer);

	if (RelationNeedsWAL(page->relation))
	{
		xl_seq_rec record = {relation_file(page->relation)};

		XLogBeginInsert();
		XLogRegisterBuffer(0, page->buffer, REGBUF_WILL_INIT);
		XLogRegisterData((char *) &record, sizeof(record));
		XLogRegisterData((char *) page->tuple.t_data, (int) page->tuple.t_len);
		page->lsn = XLogInsert(RM_SEQ_ID, XLOG_SEQ_LOG);
		PageSetLSN(BufferGetPage(page->buffer), page->lsn);
	}
	END_CRIT_SECTION();
	page->value = value;
}

/* No lock is kept, so that neither DDL nor a commit ever waits for one. */
void
mark_page_close(MarkPage *page)
{
	UnlockReleaseBuffer(page->buffer);
	relation_close(page->relation, RowExclusiveLock);
}

/*
 * Read the page where we last saw it, without a pin or a lock, and so without
 * writing to shared memory.  Returns false if it is no longer there.  What we
 * read may be torn, so it is good only for comparing with a known write.
 */
bool
mark_page_peek(int64 *value, XLogRecPtr *lsn)
{
	BufferDesc *header = last_seen.header;
	Page bytes;

	if (header == NULL || !(buffer_state(header) & BM_VALID))
		return false;
	bytes = BufferGetPage(BufferDescriptorGetBuffer(header));

	/* A server that is built for Valgrind forbids access to unpinned pages. */
	VALGRIND_MAKE_MEM_DEFINED(bytes, BLCKSZ);
	pg_read_barrier();
	*value = stored_to_time(*last_seen.stored);
	*lsn = PageGetLSN(bytes);
	pg_read_barrier();
	return memcmp(&header->tag, &last_seen.tag, sizeof(BufferTag)) == 0;
}

static Oid
find_sequence(void)
{
	static bool listening;
	char *version;
	Oid schema;
	Oid oid;

	if (!listening)
		CacheRegisterRelcacheCallback(forget_sequence, 0);
	listening = true;

	if (!OidIsValid(schema = extension_schema("snowflake", &version)))
		return InvalidOid;
	version_require(version);
	oid = get_relname_relid(MARK_SEQUENCE, schema);
	return get_rel_relkind(oid) == RELKIND_SEQUENCE ? oid : InvalidOid;
}

static void
forget_sequence(Datum arg, Oid relation)
{
	if (relation == sequence_oid || !OidIsValid(relation))
	{
		sequence_oid = InvalidOid;
		last_seen.header = NULL;
	}
}

static Form_pg_sequence_data
page_data(MarkPage *page)
{
	return (Form_pg_sequence_data) GETSTRUCT(&page->tuple);
}

static int64
stored_to_time(int64 stored)
{
	return stored >= LEAST_IN_NS ? stored / NS_IN_A_MS
								 : Max(0, Min(stored, TIME_END));
}
