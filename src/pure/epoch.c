/*
 * epoch.c
 *		A layout's epoch as text: Unix ms, or an ISO 8601 date or time.
 *
 * The server's date parser will not do.  It heeds DateStyle and TimeZone and
 * knows words like "today", whereas a layout must mean the same for ever.
 */
#include "c.h"

#include "pure/epoch.h"

#define MS_PER_DAY INT64CONST(86400000)
#define EPOCH_END INT64CONST(253402300800000) /* the year 10000 */

static bool is_decorated_number(const char *text);
static bool parse_iso(const char *p, int64 *time);
static bool scan_time_of_day(const char **p, int64 *time);
static bool scan_offset(const char **p, int64 *offset);
static bool scan_field(const char **p, int64 max, int64 *value);
static int64 days_before(int64 year, int64 month);

/* The text is in lower case and has no surrounding spaces. */
bool
epoch_parse(const char *text, int64 *epoch, Cause *cause)
{
	const char *p = text;
	int digits = scan_number(&p, epoch);

	if (digits > 0 && *p == '\0')
	{
		if (digits <= 10 && *epoch != 0)
			return reject(cause,
						  "The epoch %s is ambiguous: it looks like Unix seconds. Write milliseconds, or a date as YYYY-MM-DD.",
						  text);
	}
	else if (is_decorated_number(text))
		return reject(cause,
					  "The epoch \"%.60s\" is not a plain number. Write Unix milliseconds without separators, an exponent or a suffix, or a date as YYYY-MM-DD.",
					  text);
	else if (!parse_iso(text, epoch))
		return reject(cause,
					  "The epoch \"%.60s\" is neither Unix milliseconds nor an ISO 8601 date or time, such as 2020-01-31 or 2020-01-31T12:00:00Z.",
					  text);

	if (*epoch < 0 || *epoch >= EPOCH_END)
		return reject(cause,
					  "The epoch %.60s is not in the years 1970 to 9999.",
					  text);
	return true;
}

void
epoch_format(int64 epoch, char text[MAX_EPOCH_TEXT])
{
	int days = (int) (epoch / MS_PER_DAY);
	int ms = (int) (epoch % MS_PER_DAY);
	int year = 1970 + days / 366;
	int month = 12;
	int length;

	while (days_before(year + 1, 1) <= days)
		year++;
	while (days_before(year, month) > days)
		month--;

	length = snprintf(text, MAX_EPOCH_TEXT, "%d-%02d-%02d", year, month,
					  (int) (days - days_before(year, month) + 1));
	if (ms != 0)
		snprintf(text + length, MAX_EPOCH_TEXT - length,
				 "T%02d:%02d:%02d.%03dZ", ms / 3600000, ms / 60000 % 60,
				 ms / 1000 % 60, ms % 1000);
}

/* Such as 1,577,836,800,000 or 1577836800000L or 1.5e12, but not a date. */
static bool
is_decorated_number(const char *text)
{
	const char *rest = text + strspn(text, "0123456789,._ ");

	return is_digit(*text) && strpbrk(text, "-/:") == NULL &&
		   (rest - text > 10 || *rest == 'e');
}

static bool
parse_iso(const char *p, int64 *time)
{
	int64 year;
	int64 month;
	int64 day;
	int64 time_of_day = 0;
	int64 offset;

	if (scan_number(&p, &year) != 4 || !scan_char(&p, '-') ||
		!scan_field(&p, 12, &month) || month == 0 || !scan_char(&p, '-') ||
		!scan_field(&p,
					days_before(year, month + 1) - days_before(year, month),
					&day) ||
		day == 0)
		return false;

	scan_spaces(&p);
	if ((scan_char(&p, 't') || is_digit(*p)) &&
		!scan_time_of_day(&p, &time_of_day))
		return false;
	scan_spaces(&p);
	if (!scan_offset(&p, &offset))
		return false;

	*time = (days_before(year, month) + day - 1) * MS_PER_DAY + time_of_day -
			offset;
	return *p == '\0';
}

/* hh:mm[:ss[.fff]]; digits past the millisecond must be zeros. */
static bool
scan_time_of_day(const char **p, int64 *time)
{
	int64 hour;
	int64 minute;
	int64 second = 0;

	scan_spaces(p);
	if (!scan_field(p, 23, &hour) || !scan_char(p, ':') ||
		!scan_field(p, 59, &minute))
		return false;
	*time = (hour * 60 + minute) * 60000;
	if (!scan_char(p, ':'))
		return true;
	if (!scan_field(p, 59, &second))
		return false;
	*time += second * 1000;

	if (scan_char(p, '.'))
		for (int64 scale = 100; is_digit(**p); (*p)++, scale /= 10)
		{
			if (scale == 0 && **p != '0')
				return false;
			*time += (**p - '0') * scale;
		}
	return true;
}

/* Nothing, Z, UTC, GMT, or a sign and hh, hhmm or hh:mm. */
static bool
scan_offset(const char **p, int64 *offset)
{
	int64 sign = **p == '-' ? -1 : 1;
	int64 hours;
	int64 minutes = 0;
	int digits;

	*offset = 0;
	if (!scan_char(p, '+') && !scan_char(p, '-'))
	{
		if (strcmp(*p, "z") == 0 || strcmp(*p, "utc") == 0 ||
			strcmp(*p, "gmt") == 0)
			*p += strlen(*p);
		return true;
	}

	digits = scan_number(p, &hours);
	if (digits == 4)
	{
		minutes = hours % 100;
		hours /= 100;
	}
	else if (digits == 0 || digits > 2 ||
			 (scan_char(p, ':') && !scan_field(p, 59, &minutes)))
		return false;

	*offset = sign * (hours * 60 + minutes) * 60000;
	return hours <= 15 && minutes <= 59;
}

/* One or two digits. */
static bool
scan_field(const char **p, int64 max, int64 *value)
{
	int digits = scan_number(p, value);

	return digits >= 1 && digits <= 2 && *value <= max;
}

/* Days from 1970-01-01 to the first of a month; month 13 is next January. */
static int64
days_before(int64 year, int64 month)
{
	static const int before[] = {0,	  31,  59,	90,	 120, 151, 181,
								 212, 243, 273, 304, 334, 365};
	int64 last = month > 2 ? year : year - 1; /* last February passed */
	int64 leap_days = last / 4 - last / 100 + last / 400 - 477;

	return (year - 1970) * 365 + leap_days + before[month - 1];
}
