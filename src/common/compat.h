/*
 * compat.h
 *		Every difference between the supported PostgreSQL versions.
 */
#ifndef SNOWFLAKE_COMPAT_H
#define SNOWFLAKE_COMPAT_H

#if PG_VERSION_NUM < 150001 || PG_VERSION_NUM >= 200000
#error "snowflake needs PostgreSQL 15.1 to 19"
#endif

/*
 * The relation hook runs when the planner first considers a table.  The
 * saturating conversions give an infinity where the result is out of range.
 */
#if PG_VERSION_NUM >= 190000
#include "commands/sequence_xlog.h"
#include "nodes/miscnodes.h"
#define relation_hook build_simple_rel_hook
#define RelationHook build_simple_rel_hook_type
#define RELATION_HOOK_PARAMETERS                                              \
	PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry
#define RELATION_HOOK_ARGUMENTS root, rel, entry
#define IGNORE_ERRORS ((Node *) &(ErrorSaveContext){T_ErrorSaveContext})
#define timestamp_saturating(time)                                            \
	timestamp2timestamptz_safe(time, IGNORE_ERRORS)
#define date_saturating(date) date2timestamptz_safe(date, IGNORE_ERRORS)
#define buffer_state(header) pg_atomic_read_u64(&(header)->state)
#define new_tranche(name) LWLockNewTrancheId(name)
#define LWLockRegisterTranche(tranche, name) ((void) 0)
#else
#define relation_hook get_relation_info_hook
#define RelationHook get_relation_info_hook_type
#define RELATION_HOOK_PARAMETERS                                              \
	PlannerInfo *root, Oid table, bool inherited, RelOptInfo *rel
#define RELATION_HOOK_ARGUMENTS root, table, inherited, rel
#define timestamp_saturating(time)                                            \
	timestamp2timestamptz_opt_overflow(time, &(int){0})
#define date_saturating(date) date2timestamptz_opt_overflow(date, &(int){0})
#define buffer_state(header) pg_atomic_read_u32(&(header)->state)
#define new_tranche(name) LWLockNewTrancheId()
#define PG_SIG_DFL SIG_DFL
#define PG_SIG_IGN SIG_IGN
#endif

#if PG_VERSION_NUM >= 180000
#define SNOWFLAKE_MODULE_MAGIC                                                \
	PG_MODULE_MAGIC_EXT(.name = "snowflake", .version = SNOWFLAKE_VERSION)
#else
#define SNOWFLAKE_MODULE_MAGIC PG_MODULE_MAGIC
#endif

#if PG_VERSION_NUM >= 170000
#define wait_event_named(name) WaitEventExtensionNew(name)
#else
#define wait_event_named(name) PG_WAIT_EXTENSION
#define TransamVariables ShmemVariableCache
#define MyProcNumber (MyProc->pgprocno)
#define AllowAlterSystem true
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define relation_file(rel) ((rel)->rd_locator)
#define all_settings(count) get_guc_variables(count)
#define may_execute(function, role)                                           \
	(object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) ==     \
	 ACLCHECK_OK)
#else
#define relation_file(rel) ((rel)->rd_node)
#define all_settings(count)                                                   \
	(*(count) = GetNumConfigOptions(), get_guc_variables())
#define may_execute(function, role)                                           \
	(pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define guc_malloc(elevel, size) malloc(size)
#define guc_free(pointer) free(pointer)
#endif

/* The older minor releases of 15 and 16 lack it. */
#include "utils/guc.h"
#ifndef GUC_ALLOW_IN_PARALLEL
#define GUC_ALLOW_IN_PARALLEL 0
#endif

#endif
