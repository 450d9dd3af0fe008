/*
 * generator.h
 *		Drawing ids.
 */
#ifndef SNOWFLAKE_GENERATOR_H
#define SNOWFLAKE_GENERATOR_H

#include "pure/layout.h"

extern int64 generator_next(const Layout *layout, int64 requested);
extern void generator_probe(const Layout *layout, int64 requested,
							int64 *floor);
extern void generator_end_transaction(bool is_committing);

#endif
