/*
 * mask.c
 *		A keyed permutation of the ids, for showing them in public.
 *
 * It is a Feistel network on a high part of 31 bits and a low one of 32.  Each
 * round changes one part by a keyed hash of the other, and so undoes itself.
 * Applications implement it too, from docs/public-ids.md, so it cannot change.
 */
#include "postgres.h"

#include "common/hmac.h"
#include "common/sha2.h"
#include "fmgr.h"

#include "common/compat.h"

#define ROUNDS 10
#define LEAST_KEY_BYTES 16

PG_FUNCTION_INFO_V1(snowflake_mask);
PG_FUNCTION_INFO_V1(snowflake_unmask);

static int64 permute(int64 value, const bytea *key, bool backward);
static uint32 round_hash(pg_hmac_ctx *hmac, const bytea *key, uint8 round,
						 uint32 part);

Datum
snowflake_mask(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(permute(PG_GETARG_INT64(0), PG_GETARG_BYTEA_PP(1), false));
}

Datum
snowflake_unmask(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(permute(PG_GETARG_INT64(0), PG_GETARG_BYTEA_PP(1), true));
}

static int64
permute(int64 value, const bytea *key, bool backward)
{
	uint32 high = (uint32) (value >> 32);
	uint32 low = (uint32) value;
	pg_hmac_ctx *hmac;

	if (VARSIZE_ANY_EXHDR(key) < LEAST_KEY_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("masking key has %d bytes, and needs at least %d",
					   (int) VARSIZE_ANY_EXHDR(key), LEAST_KEY_BYTES),
				errhint("Use 32 random bytes. If the key is read from a table, check that its row is there."),
				errhidestmt(true));
	if (value < 0)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("cannot %s negative value %lld",
					   backward ? "unmask" : "mask", (long long) value),
				errhint("Ids and masked ids are never negative: check where this one came from."),
				errhidestmt(true));

	hmac = pg_hmac_create(PG_SHA256);
	for (int i = 0; i < ROUNDS; i++)
	{
		uint8 round = backward ? ROUNDS - 1 - i : i;

		if (round % 2 == 0)
			high ^= round_hash(hmac, key, round, low) & PG_INT32_MAX;
		else
			low ^= round_hash(hmac, key, round, high);
	}
	pg_hmac_free(hmac);
	return (int64) high << 32 | low;
}

static uint32
round_hash(pg_hmac_ctx *hmac, const bytea *key, uint8 round, uint32 part)
{
	uint8 message[] = {round, part >> 24, part >> 16, part >> 8, part};
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (pg_hmac_init(hmac, (const uint8 *) VARDATA_ANY(key),
					 VARSIZE_ANY_EXHDR(key)) < 0 ||
		pg_hmac_update(hmac, message, sizeof(message)) < 0 ||
		pg_hmac_final(hmac, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not compute HMAC-SHA-256: %s", pg_hmac_error(hmac));
	return (uint32) digest[0] << 24 | digest[1] << 16 | digest[2] << 8 |
		   digest[3];
}
