/*
 * gate.c
 *		The gate's shared state; gate.h explains its use.
 */
#include "postgres.h"

#include "gate.h"
#include "shared.h"

Gate *gate;

void
gate_attach(void)
{
	if (shared_attach("snowflake gate", sizeof(Gate), (void **) &gate))
	{
		pg_atomic_init_u64(&gate->version, 1);
		gate->lock = shared_lock(LOCK_GATE);
	}
}
