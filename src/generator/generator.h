/*
 * generator.h
 *		Drawing ids.
 */
#ifndef SNOWFLAKE_GENERATOR_H
#define SNOWFLAKE_GENERATOR_H

#include "layout.h"

extern void generator_init(void);
extern int64 generator_next(const Layout *layout, int64 named);
extern void generator_probe(const Layout *layout, int64 named);

#endif
