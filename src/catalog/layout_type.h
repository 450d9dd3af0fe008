/*
 * layout_type.h
 *		Layouts and ids as arguments of SQL functions.
 */
#ifndef SNOWFLAKE_LAYOUT_TYPE_H
#define SNOWFLAKE_LAYOUT_TYPE_H

#include "fmgr.h"

#include "pure/layout.h"

#define PG_GETARG_LAYOUT(n) ((const Layout *) PG_GETARG_POINTER(n))

extern char *layout_to_text(const Layout *layout);
extern void layout_check_field(const Layout *layout, const char *name,
							   int64 value, int bits);
extern void layout_refuse_id(const Layout *layout, int64 id);

/* Argument n of a function that is not strict, and may lack it. */
static inline const Layout *
layout_argument(FunctionCallInfo fcinfo, int n)
{
	if (n >= PG_NARGS())
		return STANDARD_LAYOUT;
	if (unlikely(PG_ARGISNULL(n)))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("snowflake layout must not be null"),
				errhint("Name a layout, or leave out the argument for 'standard'."));
	return PG_GETARG_LAYOUT(n);
}

/* Raise an error unless the id is one of the layout's. */
static inline int64
layout_check_id(const Layout *layout, int64 id)
{
	if (unlikely((uint64) id > (uint64) layout_last_id(layout)))
		layout_refuse_id(layout, id);
	return id;
}

#endif
