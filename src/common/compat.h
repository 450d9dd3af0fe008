/*
 * compat.h
 *		Every difference between the supported PostgreSQL versions.
 */
#ifndef SNOWFLAKE_COMPAT_H
#define SNOWFLAKE_COMPAT_H

#if PG_VERSION_NUM < 150001 || PG_VERSION_NUM >= 190000
#error "snowflake needs PostgreSQL 15.1 to 18"
#endif

#if PG_VERSION_NUM >= 180000
#define SNOWFLAKE_MODULE_MAGIC                                                \
	PG_MODULE_MAGIC_EXT(.name = "snowflake", .version = "1.0")
#else
#define SNOWFLAKE_MODULE_MAGIC PG_MODULE_MAGIC
#endif

#if PG_VERSION_NUM >= 170000
#define wait_event_named(name) WaitEventExtensionNew(name)
#else
#define wait_event_named(name) PG_WAIT_EXTENSION
#define MyProcNumber (MyProc->pgprocno)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define relation_file(rel) ((rel)->rd_locator)
#else
#define relation_file(rel) ((rel)->rd_node)
#define guc_malloc(elevel, size) malloc(size)
#define guc_free(pointer) free(pointer)
#endif

#endif
