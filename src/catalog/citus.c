/*
 * citus.c
 *		What Citus's catalogs say about this database and its tables.
 *
 * Citus keeps its objects in pg_catalog, where no ordinary role can plant a
 * look-alike.  So we find them by name, and need none of its headers.
 */
#include "postgres.h"

#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/settings.h"
#include "catalog/catalog_rows.h"
#include "catalog/citus.h"

static Oid index_of_tables(void);

bool
citus_is_installed(void)
{
	return OidIsValid(index_of_tables());
}

/* Such a table is empty.  Its rows are in shards, on this node or on others. */
bool
citus_manages(Oid table)
{
	Oid index = index_of_tables();

	return OidIsValid(index) &&
		   catalog_rows(NULL, index, table, InvalidOid) != NIL;
}

bool
citus_is_shard(Oid table)
{
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
						CStringGetDatum("relation_is_a_known_shard"),
						PointerGetDatum(buildoidvector(&(Oid){REGCLASSOID},
													   1)),
						ObjectIdGetDatum(PG_CATALOG_NAMESPACE));

	return OidIsValid(function) &&
		   DatumGetBool(OidFunctionCall1(function, ObjectIdGetDatum(table)));
}

static Oid
index_of_tables(void)
{
	if (!settings.has_citus)
		return InvalidOid;
	return get_relname_relid("pg_dist_partition_logical_relid_index",
							 PG_CATALOG_NAMESPACE);
}
