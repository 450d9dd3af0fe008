/*
 * other_layout.h
 *		Does any column of this database have another layout than 'standard'?
 */
#ifndef SNOWFLAKE_OTHER_LAYOUT_H
#define SNOWFLAKE_OTHER_LAYOUT_H

#include "catalog/column_layout.h"

/* One such column.  Its table is InvalidOid if there is none. */
typedef struct OtherLayout
{
	Oid table;
	AttrNumber column;
	ColumnLayout has;
} OtherLayout;

extern void other_layout_init(void);
extern OtherLayout other_layout_as_of(Snapshot as_of);
extern const OtherLayout *other_layout(void);
extern void other_layout_rely_on_none(PlannerInfo *root, Oid function);
extern void other_layout_end_transaction(void);

#endif
