/*
 * shared.h
 *		Shared memory and locks for the other modules.
 */
#ifndef SNOWFLAKE_SHARED_H
#define SNOWFLAKE_SHARED_H

#include "storage/lwlock.h"

typedef enum SharedLock
{
	LOCK_GATE,
	LOCK_MARK_FILE
} SharedLock;

extern void shared_init(void (*attach_all)(void));
extern bool shared_attach(const char *name, Size size, void **pointer);
extern LWLock *shared_lock(SharedLock lock);
extern void shared_require(void);

#endif
