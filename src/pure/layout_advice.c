/*
 * layout_advice.c
 *		Guesses what the author of a wrong or doubtful layout text meant.
 */
#include "c.h"

#include "pure/epoch.h"
#include "pure/layout_advice.h"

const char *const key_names[KEY_COUNT] = {"epoch",	"tick",		"time",
										  "shard",	"sequence", "datacenter",
										  "worker", "order"};

static void doubt_widths(const Typed *typed, const Layout *layout,
						 Cause *doubt);
static void add_sentence(Cause *cause, const char *format, ...)
	pg_attribute_printf(2, 3);

/* Say what is wrong with an item that has no "=" and cannot be the preset. */
bool
refuse_bare_item(const char *item, bool first, Cause *cause)
{
	size_t letters = strspn(item, "abcdefghijklmnopqrstuvwxyz_");
	int64 epoch;

	if (strspn(item, "0123456789,") >= 10 ||
		(*item != '0' && epoch_parse(item, &epoch, cause)))
		return reject(cause,
					  "\"%.60s\" looks like an epoch, which needs its key: write epoch=%.60s.",
					  item, item);
	if (is_digit(*item))
		return reject(cause,
					  "\"%.60s\" has no keys. Name each width, as in time=41, shard=10, sequence=12. A shard's own number is not part of a layout.",
					  item);
	for (int key = 0; key < KEY_COUNT; key++)
		if (strlen(key_names[key]) == letters &&
			strncmp(item, key_names[key], letters) == 0)
			return reject(cause,
						  "\"%.60s\" needs \"=\" between the key and its value: write %s=%.60s.",
						  item, key_names[key],
						  item + letters + strspn(item + letters, ": \t"));
	if (!first)
		return reject(cause,
					  "\"%.60s\" is not of the form key=value, and only the first item can be a preset.",
					  item);
	return reject(cause,
				  "There is no preset \"%.60s\". The presets are standard, twitter, discord, instagram, sonyflake, sonyflake_v2, mastodon, pgedge and js53.",
				  item);
}

/* Say what is wrong with a key that we do not have. */
bool
refuse_key(const char *name, const char *value, Cause *cause)
{
	/* How other generators' names for our keys begin. */
	static const struct
	{
		const char *start;
		Key key;
	} others[] = {{"twepoch", KEY_EPOCH},	{"start", KEY_EPOCH},
				  {"time", KEY_TIME},		{"shard", KEY_SHARD},
				  {"node", KEY_SHARD},		{"machine", KEY_SHARD},
				  {"generator", KEY_SHARD}, {"seq", KEY_SEQUENCE},
				  {"step", KEY_SEQUENCE},	{"count", KEY_SEQUENCE},
				  {"data", KEY_DATACENTER}, {"worker", KEY_WORKER}};

	if (find_preset(value) != NULL)
		return reject(cause,
					  "A preset has no key: write %.60s alone, as the first item.",
					  value);
	for (const Preset *preset = layout_presets; preset->name; preset++)
		if (strcspn(name, " \t\r\n;:") == strlen(preset->name) &&
			strlen(name) > strlen(preset->name) &&
			strncmp(name, preset->name, strlen(preset->name)) == 0)
			return reject(cause, "A comma is missing after \"%s\".",
						  preset->name);
	for (size_t i = 0; i < lengthof(others); i++)
		if (strncmp(name, others[i].start, strlen(others[i].start)) == 0)
			return reject(cause,
						  "There is no key \"%.60s\". The nearest is \"%s\"%s.",
						  name, key_names[others[i].key],
						  others[i].key == KEY_EPOCH ? ""
													 : ", a width in bits");
	return reject(cause,
				  "There is no key \"%.60s\". The keys are epoch, tick, time, shard, sequence, datacenter, worker and order, with commas between items.",
				  name);
}

/*
 * A text with "order" has its widths taken as meant.  layout_format() writes
 * that key and a date, so its output is never doubted.
 */
void
note_doubts(const Typed *typed, const Layout *layout, Cause *doubt)
{
	int shard = typed->place[KEY_SHARD] ? typed->place[KEY_SHARD]
										: typed->place[KEY_WORKER];
	int sequence = typed->place[KEY_SEQUENCE];

	*doubt->text = '\0';

	/* Thirteen digits cover the years 2001 to 2286. */
	if (typed->epoch_digits > 10 && typed->epoch_digits != 13)
	{
		char text[MAX_EPOCH_TEXT];

		epoch_format(layout->epoch, text);
		add_sentence(doubt,
					 "The epoch has %zu digits rather than 13, and as Unix milliseconds it is %s.",
					 typed->epoch_digits, text);
	}
	if (typed->place[KEY_ORDER])
		return;

	if (shard && sequence && layout->shard_bits > 0 &&
		(sequence < shard) != layout->sequence_first)
		add_sentence(doubt,
					 "The order of the keys does not place the fields: to put the %s in the higher bits, add order=%s_first.",
					 sequence < shard ? "sequence" : "shard",
					 sequence < shard ? "sequence" : "shard");
	doubt_widths(typed, layout, doubt);
}

static void
doubt_widths(const Typed *typed, const Layout *layout, Cause *doubt)
{
	int bits = layout->time_bits + layout_time_shift(layout);

	if (bits == 63 || bits == 53)
		return;
	add_sentence(doubt,
				 "The widths add up to %d bits (time %d, shard %d, sequence %d) rather than 63.",
				 bits, layout->time_bits, layout->shard_bits,
				 layout->sequence_bits);
	if (typed->place[KEY_SHARD] && typed->place[KEY_DATACENTER] &&
		bits + layout->datacenter_bits == 63 &&
		layout->shard_bits + layout->datacenter_bits <= MAX_SHARD_BITS)
		add_sentence(doubt,
					 "The datacenter is part of the shard: for a field beside it, write worker=%d in place of shard=%d.",
					 layout->shard_bits, layout->shard_bits);
	else if (!typed->place[KEY_TIME] && !typed->place[KEY_SEQUENCE])
		add_sentence(doubt,
					 "These keys are widths in bits. The numbers of a shard, worker and datacenter go in snowflake.shard_id and snowflake.datacenter_id.");
}

static void
add_sentence(Cause *cause, const char *format, ...)
{
	size_t length;
	va_list arguments;

	if (*cause->text != '\0')
		strlcat(cause->text, " ", sizeof(cause->text));
	length = strlen(cause->text);
	va_start(arguments, format);
	vsnprintf(cause->text + length, sizeof(cause->text) - length, format,
			  arguments);
	va_end(arguments);
}
