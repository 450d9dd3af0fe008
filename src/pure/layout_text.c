/*
 * layout_text.c
 *		Layouts as text: an optional preset, then overrides.
 */
#include "c.h"

#include "pure/epoch.h"
#include "pure/layout_text.h"

static char *cut_item(char *text);
static bool set_item(char *item, Typed *typed, Layout *layout, Cause *cause);
static bool set_key(const char *name, const char *value, Typed *typed,
					Layout *layout, Cause *cause);
static bool set_tick(const char *value, Layout *layout, Cause *cause);
static bool set_width(const char *name, const char *value, int min, int max,
					  uint8 *width, Cause *cause);
static bool split_shard(const Typed *typed, Layout *layout, Cause *cause);
static bool check_whole(const Layout *layout, Cause *cause);
static char *trim(char *text);

/*
 * If the text is invalid, the cause says why.  For a valid one the cause
 * is empty, unless the text may well not mean what its author meant.
 */
bool
layout_parse(const char *text, Layout *layout, Cause *cause)
{
	char copy[MAX_LAYOUT_TEXT + 1] = "";
	size_t length = strnlen(text, sizeof(copy));
	Typed typed = {0};

	if (length > MAX_LAYOUT_TEXT)
		return reject(cause, "A layout has at most %d bytes.",
					  MAX_LAYOUT_TEXT);
	for (size_t i = 0; i <= length; i++)
	{
		/* This also keeps a cause from quoting half a character. */
		if (IS_HIGHBIT_SET(text[i]))
			return reject(cause,
						  "Byte %zu is not ASCII; it may be a typographic dash, quote or space.",
						  i + 1);
		if (text[i] != '\0' && strchr("'\"`()[]{}", text[i]) != NULL)
			return reject(cause,
						  "Byte %zu is %c, but a layout has no quotes or brackets.",
						  i + 1, text[i]);
		copy[i] = (char) pg_ascii_tolower(text[i]);
	}

	*layout = *STANDARD_LAYOUT;
	for (char *item = copy, *next; item != NULL; item = next)
	{
		next = cut_item(item);
		if (!set_item(trim(item), &typed, layout, cause))
			return false;
	}
	if (typed.items == 0)
		return reject(cause, "The layout is empty.");
	if (!split_shard(&typed, layout, cause) || !check_whole(layout, cause))
		return false;

	/* Without a shard both orders give the same ids, so make them equal. */
	if (layout->shard_bits == 0)
		layout->sequence_first = false;
	note_doubts(&typed, layout, cause);
	return true;
}

/* A preset's name, or else every key. */
void
layout_format(const Layout *layout, char text[MAX_LAYOUT_TEXT])
{
	char epoch[MAX_EPOCH_TEXT];

	for (const Preset *preset = layout_presets; preset->name; preset++)
		if (layout_equal(layout, &preset->layout))
		{
			strlcpy(text, preset->name, MAX_LAYOUT_TEXT);
			return;
		}

	epoch_format(layout->epoch, epoch);
	snprintf(text, MAX_LAYOUT_TEXT,
			 "epoch=%s, tick=%d%s, time=%d, shard=%d, sequence=%d, datacenter=%d, order=%s",
			 epoch, layout->tick == 1000 ? 1 : layout->tick,
			 layout->tick == 1000 ? "s" : "ms", layout->time_bits,
			 layout->shard_bits, layout->sequence_bits,
			 layout->datacenter_bits,
			 layout->sequence_first ? "sequence_first" : "shard_first");
}

/*
 * End the first item, and return the rest or NULL.  No item starts with a
 * digit, so a comma between digits is left for the value's error to show.
 */
static char *
cut_item(char *text)
{
	for (char *p = text; (p = strchr(p, ',')) != NULL; p++)
		if (p == text || !is_digit(p[-1]) || !is_digit(p[1]))
		{
			*p = '\0';
			return p + 1;
		}
	return NULL;
}

static bool
set_item(char *item, Typed *typed, Layout *layout, Cause *cause)
{
	char *equals = strchr(item, '=');
	const Preset *preset;

	if (*item == '\0')
		return true;
	typed->items++;
	if (equals != NULL)
	{
		*equals = '\0';
		return set_key(trim(item), trim(equals + 1), typed, layout, cause);
	}

	preset = find_preset(item);
	if (preset == NULL || typed->items > 1)
		return refuse_bare_item(item, typed->items == 1, cause);
	*layout = preset->layout;
	return true;
}

static bool
set_key(const char *name, const char *value, Typed *typed, Layout *layout,
		Cause *cause)
{
	int key = 0;

	while (key < KEY_COUNT && !same_word(name, key_names[key]))
		key++;
	if (key == KEY_COUNT)
		return refuse_key(name, value, cause);
	if (typed->place[key])
		return reject(cause, "The key \"%s\" is given twice.", key_names[key]);
	if (*value == '=' || *value == '>')
		return reject(cause,
					  "The key \"%s\" takes a plain \"=\", not \"=%c\".",
					  key_names[key], *value);
	if (strchr(value, '=') != NULL)
		return reject(cause, "A comma is missing in \"%.60s\".", value);
	typed->place[key] = typed->items;
	name = key_names[key];

	switch (key)
	{
		case KEY_EPOCH:
			if (value[strspn(value, "0123456789")] == '\0')
				typed->epoch_digits = strlen(value);
			return epoch_parse(value, &layout->epoch, cause);
		case KEY_TICK:
			return set_tick(value, layout, cause);
		case KEY_TIME:
			return set_width(name, value, 1, 62, &layout->time_bits, cause);
		case KEY_SHARD:
			return set_width(name, value, 0, MAX_SHARD_BITS,
							 &layout->shard_bits, cause);
		case KEY_SEQUENCE:
			return set_width(name, value, 1, MAX_SEQUENCE_BITS,
							 &layout->sequence_bits, cause);
		case KEY_DATACENTER:
			return set_width(name, value, 0, MAX_SHARD_BITS,
							 &layout->datacenter_bits, cause);
		case KEY_WORKER:
			return set_width(name, value, 0, MAX_SHARD_BITS,
							 &typed->worker_bits, cause);
		default:
			layout->sequence_first = same_word(value, "sequence_first");
			if (layout->sequence_first || same_word(value, "shard_first"))
				return true;
			return reject(cause,
						  "The order must be shard_first or sequence_first, not \"%.60s\".",
						  value);
	}
}

static bool
set_tick(const char *value, Layout *layout, Cause *cause)
{
	static const char *const spellings[] = {"1ms", "10ms", "100ms", "1000ms"};

	layout->tick = 1;
	for (int i = 0; i < (int) lengthof(spellings); i++, layout->tick *= 10)
		if (same_word(value, spellings[i]) ||
			(layout->tick == 1000 && same_word(value, "1s")))
			return true;
	return reject(cause,
				  "The tick must be 1ms, 10ms, 100ms or 1s, not \"%.60s\".",
				  value);
}

static bool
set_width(const char *name, const char *value, int min, int max, uint8 *width,
		  Cause *cause)
{
	const char *p = value;
	int64 bits;

	if (scan_number(&p, &bits) == 0 || *p != '\0' || bits < min || bits > max)
		return reject(cause,
					  "The width of %s must be a number of bits from %d to %d, not \"%.60s\".",
					  name, min, max, value);
	*width = (uint8) bits;
	return true;
}

/*
 * The shard is the datacenter and then the worker, so any two give the third.
 */
static bool
split_shard(const Typed *typed, Layout *layout, Cause *cause)
{
	bool has_shard = typed->place[KEY_SHARD] > 0;
	bool has_worker = typed->place[KEY_WORKER] > 0;
	int sum;

	if (!typed->place[KEY_DATACENTER] && has_shard && has_worker)
		layout->datacenter_bits =
			Max(layout->shard_bits - typed->worker_bits, 0);
	else if (!typed->place[KEY_DATACENTER] && (has_shard || has_worker))
		layout->datacenter_bits = 0;
	if (!has_worker)
		return true;

	sum = layout->datacenter_bits + typed->worker_bits;
	if (has_shard ? sum != layout->shard_bits : sum > MAX_SHARD_BITS)
		return reject(cause,
					  "The datacenter (%d bits) and the worker (%d) make up the shard, which has %s%d.",
					  layout->datacenter_bits, typed->worker_bits,
					  has_shard ? "" : "at most ",
					  has_shard ? layout->shard_bits : MAX_SHARD_BITS);
	layout->shard_bits = (uint8) sum;
	return true;
}

static bool
check_whole(const Layout *layout, Cause *cause)
{
	int bits = layout->time_bits + layout_time_shift(layout);

	if (bits == 64 && layout->time_bits > 1)
		return reject(cause,
					  "The widths add up to 64 bits, but the top bit of a bigint is its sign. Write time=%d, which reads the same ids.",
					  layout->time_bits - 1);
	if (bits > 63)
		return reject(cause,
					  "The widths add up to %d bits (time %d, shard %d, sequence %d), and at most 63 fit.",
					  bits, layout->time_bits, layout->shard_bits,
					  layout->sequence_bits);
	if (layout->datacenter_bits > layout->shard_bits)
		return reject(cause,
					  "The datacenter (%d bits) is part of the shard, which has only %d.",
					  layout->datacenter_bits, layout->shard_bits);
	if (layout->epoch % layout->tick != 0)
		return reject(cause,
					  "The epoch (%lld ms) is not a whole number of %d ms ticks.",
					  (long long) layout->epoch, layout->tick);
	return true;
}

static char *
trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && is_space(end[-1]))
		*--end = '\0';
	while (is_space(*text))
		text++;
	return text;
}
