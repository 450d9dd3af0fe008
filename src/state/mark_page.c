/*
 * mark_page.c
 *		Reading and writing the sequence snowflake_mark.
 *
 * It is an ordinary sequence and we log the server's own record for it, so
 * backups, dumps and standbys carry it without this library.  We go to its
 * page because setval() cannot say "only if higher": between our reading and
 * our writing, a restore could set a value that we would wipe out unseen.
 * Nor do we then depend on privileges, which a careful owner may revoke.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xloginsert.h"
#include "catalog/pg_extension.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pure/layout.h"
#include "common/compat.h"
#include "common/version.h"
#include "state/mark_page.h"

#define MARK_SEQUENCE "snowflake_mark"

/* Forgotten when the sequence is dropped or altered. */
static Oid sequence_oid = InvalidOid;

static Relation open_sequence(void);
static Oid find_sequence(void);
static void forget_sequence(Datum arg, Oid relation);
static Form_pg_sequence_data page_data(MarkPage *page);

/* Returns false if the extension has been dropped and missing_ok. */
bool
mark_page_open(MarkPage *page, bool exclusive, bool missing_ok)
{
	Page bytes;
	ItemId item;

	page->relation = open_sequence();
	if (page->relation == NULL && missing_ok)
		return false;
	if (page->relation == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("sequence \"%s\" of extension \"snowflake\" does not exist",
					   MARK_SEQUENCE),
				errhint("Create the extension again, or give the sequence back its name."));

	page->buffer = ReadBuffer(page->relation, 0);
	LockBuffer(page->buffer,
			   exclusive ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
	bytes = BufferGetPage(page->buffer);
	if (PageGetMaxOffsetNumber(bytes) != FirstOffsetNumber)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("sequence \"%s\" is damaged", MARK_SEQUENCE),
				errhint("Create the extension again, then run snowflake_advance() with the largest id."));

	item = PageGetItemId(bytes, FirstOffsetNumber);
	page->tuple.t_data = (HeapTupleHeader) PageGetItem(bytes, item);
	page->tuple.t_len = ItemIdGetLength(item);
	page->value = Max(0, Min(page_data(page)->last_value, TIME_END));
	page->lsn = PageGetLSN(bytes);
	return true;
}

/*
 * Like setval(), this survives a rollback.  The page is locked exclusively,
 * and the transaction has an xid, so that its commit will flush our record.
 */
void
mark_page_write(MarkPage *page, int64 value)
{
	START_CRIT_SECTION();
	*page_data(page) =
		(FormData_pg_sequence_data){.last_value = value, .is_called = true};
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

void
mark_page_close(MarkPage *page)
{
	UnlockReleaseBuffer(page->buffer);
	relation_close(page->relation, NoLock);
}

/* Takes the lock that nextval() does, which only DDL conflicts with. */
static Relation
open_sequence(void)
{
	for (;;)
	{
		Oid oid;

		if (!OidIsValid(sequence_oid))
			sequence_oid = find_sequence();
		oid = sequence_oid;
		if (!OidIsValid(oid))
			return NULL;

		/* This lets us hear of any DDL that we had to wait for. */
		LockRelationOid(oid, RowExclusiveLock);
		if (oid == sequence_oid)
			return relation_open(oid, NoLock);
	}
}

static Oid
find_sequence(void)
{
	static bool listening;
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	Oid oid = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	Oid schema = InvalidOid;

	if (!listening)
		CacheRegisterRelcacheCallback(forget_sequence, 0);
	listening = true;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum("snowflake"));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1,
							  &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool null;
		Datum version = heap_getattr(tuple, Anum_pg_extension_extversion,
									 RelationGetDescr(extensions), &null);

		version_parse(TextDatumGetCString(version));
		schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
	}
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);

	if (OidIsValid(schema))
		oid = get_relname_relid(MARK_SEQUENCE, schema);
	return get_rel_relkind(oid) == RELKIND_SEQUENCE ? oid : InvalidOid;
}

static void
forget_sequence(Datum arg, Oid relation)
{
	if (relation == sequence_oid || !OidIsValid(relation))
		sequence_oid = InvalidOid;
}

static Form_pg_sequence_data
page_data(MarkPage *page)
{
	return (Form_pg_sequence_data) GETSTRUCT(&page->tuple);
}
