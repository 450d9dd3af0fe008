/*
 * place.h
 *		Gathers the evidence on which a data directory is judged to be a copy.
 */
#ifndef SNOWFLAKE_PLACE_H
#define SNOWFLAKE_PLACE_H

#include "pure/origin_record.h"

/*
 * Until the server has started, Place.recovery is not known.  It is then this
 * if the server was stopped cleanly, and 0 if it is about to recover.
 */
#define RECOVERY_NOT_NEEDED (-1)

extern void place_observe(bool is_starting, Place *here, Signs *signs);
extern bool place_has_connected(void);
extern OldPath place_revisit(const Place *then, const Place *here);

#endif
