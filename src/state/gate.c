/*
 * gate.c
 *		The gate's shared state; gate.h explains its use.
 */
#include "postgres.h"

#include "state/gate.h"
#include "state/shmem.h"

pg_atomic_uint64 *gate;

void
gate_attach(void)
{
	if (shmem_attach("snowflake gate", sizeof(*gate), (void **) &gate))
		pg_atomic_init_u64(gate, 1);
}
