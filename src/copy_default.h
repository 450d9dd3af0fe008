/*
 * copy_default.h
 *		Lets COPY insert in batches when a default is snowflake_nextval().
 */
#ifndef SNOWFLAKE_COPY_DEFAULT_H
#define SNOWFLAKE_COPY_DEFAULT_H

extern void copy_default_init(void);

#endif
