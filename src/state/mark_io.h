/*
 * mark_io.h
 *		Reading and durably writing the file snowflake.mark.
 */
#ifndef SNOWFLAKE_MARK_IO_H
#define SNOWFLAKE_MARK_IO_H

/* Not under global/, where pg_checksums would take it for a relation. */
#define MARK_FILE "snowflake.mark"

/* Both report a failure at "elevel", and return false if that is no error. */
extern bool mark_io_read(int elevel, int64 *mark);
extern bool mark_io_write(int64 mark, bool replace, bool *name_synced,
						  int elevel);

#endif
