/*
 * stored_calls.h
 *		Forgotten layouts in generated columns, indexes, keys and constraints.
 */
#ifndef SNOWFLAKE_STORED_CALLS_H
#define SNOWFLAKE_STORED_CALLS_H

extern void stored_calls_init(void);
extern void stored_calls_end_transaction(bool is_committing);

#endif
