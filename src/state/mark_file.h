/*
 * mark_file.h
 *		The server's mark, which carries uniqueness across restarts.
 */
#ifndef SNOWFLAKE_MARK_FILE_H
#define SNOWFLAKE_MARK_FILE_H

typedef struct FileMark
{
	bool readable;		/* if not, no id may be issued */
	bool write_begun;	/* the latest write is under way, or has failed */
	int64 floor;		/* at first, the mark that this run found */
	int64 mark;			/* durable; every id's time is before it */
	int64 renew_at;		/* from this id time on, the mark is due for renewal */
	int64 clock_offset; /* clock less steady clock, when last believed */
	int64 writes;
	int64 resets;
} FileMark;

extern void mark_file_attach(void);
extern FileMark mark_file_at_start(void);
extern FileMark mark_file_state(void);
extern FileMark mark_file_require(void);
extern int64 mark_file_clock_step(const FileMark *file, int64 now);
extern void mark_file_raise_floor(int64 floor);
extern bool mark_file_leapt(const FileMark *file, int64 now, int64 floor);
extern int64 mark_file_renew_at(const FileMark *file);
extern void mark_file_cover(int64 time, int64 now, const FileMark *file);
extern void mark_file_retry(void);
extern void mark_file_lock(void);
extern void mark_file_unlock(void);
extern void mark_file_replace(int64 mark);
extern int64 mark_file_lower(int64 mark);
extern void mark_file_save(void);

#endif
