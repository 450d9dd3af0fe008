/*
 * gate.c
 *		The gate's shared state; gate.h explains its use.
 */
#include "postgres.h"

#include "state/gate.h"
#include "state/shmem.h"

Gate *gate;

void
gate_attach(void)
{
	if (shmem_attach("snowflake gate", sizeof(Gate), (void **) &gate))
		pg_atomic_init_u64(&gate->version, 1);
}
