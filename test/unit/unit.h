/*
 * unit.h
 *		What the unit tests share: checks and a seeded random source.
 */
#ifndef SNOWFLAKE_UNIT_H
#define SNOWFLAKE_UNIT_H

#include "pure/layout.h"

#define CHECK(condition)                                                      \
	((condition) ? (void) 0 : check_failed(__FILE__, __LINE__, #condition))

extern void check_failed(const char *file, int line, const char *condition)
	__attribute__((noreturn));
extern int64 random_between(int64 low, int64 high);
extern Layout random_layout(void);

extern void test_layout_text(void);
extern void test_layout_typed(void);
extern void test_layout_fields(void);
extern void test_layout_bounds(void);
extern void test_epoch_calendar(void);
extern void test_cursor_wild_clock(void);
extern void test_cursor_healthy_clock(void);
extern void test_cursor_policies(void);
extern void test_cursor_edges(void);
extern void test_cursor_lanes(void);
extern void test_cursor_even_low_bits(void);
extern void test_mark_image(void);
extern void test_shard_list(void);
extern void test_claim_record(void);
extern void test_address(void);
extern void test_host_name(void);
extern void test_origin_verdicts(void);
extern void test_origin_host_names(void);
extern void test_origin_lasts(void);
extern void test_origin_file(void);
extern void test_encodings(void);

#endif
