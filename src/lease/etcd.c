/*
 * etcd.c
 *		Claims in etcd, through the JSON form of its v3 API.
 */
#include "postgres.h"

#include <curl/curl.h>

#include "common/base64.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#include "lease/coordinator.h"

PG_MODULE_MAGIC;

#define MAX_REPLY (1024 * 1024)
#define LOGIN_PATH "auth/authenticate"

static CURL *curl;
static char *base_url;
static char curl_error[CURL_ERROR_SIZE];

static void etcd_connect(const Address *address, const char *member,
						 const char *password);
static void etcd_fetch(StoredKey *keys, int count);
static void etcd_write(const StoredKey *key, const char *value);
static void read_key(JsonbContainer *pair, StoredKey *key);
static JsonbContainer *post(const char *path, const char *body);
static size_t receive(char *data, size_t size, size_t count, void *reply);
static JsonbContainer *part(JsonbContainer *parent, const char *name,
							int index);
static char *string(JsonbContainer *object, const char *name);
static char *base64(const char *text);

const Coordinator *
snowflake_coordinator(void)
{
	static const Coordinator etcd = {etcd_connect, etcd_fetch, etcd_write,
									 SNOWFLAKE_VERSION};

	return &etcd;
}

static void
etcd_connect(const Address *address, const char *member, const char *password)
{
	StringInfoData body;
	char *token;

	if ((curl = curl_easy_init()) == NULL)
		ereport(ERROR, errmsg("could not start libcurl"));
	base_url = psprintf("http%s://%s/v3/", address->tls ? "s" : "", member);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, curl_error);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
	if (*address->ca_file)
	{
		curl_easy_setopt(curl, CURLOPT_CAINFO, address->ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	if (*address->cert_file)
		curl_easy_setopt(curl, CURLOPT_SSLCERT, address->cert_file);
	if (*address->key_file)
		curl_easy_setopt(curl, CURLOPT_SSLKEY, address->key_file);
	if (password == NULL)
		return;

	initStringInfo(&body);
	appendStringInfoString(&body, "{\"name\":");
	escape_json(&body, address->user);
	appendStringInfoString(&body, ",\"password\":");
	escape_json(&body, password);
	appendStringInfoChar(&body, '}');
	token = string(post(LOGIN_PATH, body.data), "token");
	if (*token != '\0')
		curl_easy_setopt(curl, CURLOPT_HTTPHEADER,
						 curl_slist_append(NULL, psprintf("Authorization: %s",
														  token)));
}

static void
etcd_fetch(StoredKey *keys, int count)
{
	StringInfoData body;
	JsonbContainer *responses;

	initStringInfo(&body);
	for (int i = 0; i < count; i++)
		appendStringInfo(&body, "%s{\"request_range\":{\"key\":\"%s\"}}",
						 i ? "," : "", base64(keys[i].name));
	responses = part(post("kv/txn", psprintf("{\"success\":[%s]}", body.data)),
					 "responses", 0);

	for (int i = 0; i < count; i++)
	{
		JsonbContainer *range =
			part(part(responses, NULL, i), "response_range", 0);
		JsonbContainer *pair = part(part(range, "kvs", 0), NULL, 0);

		if (range == NULL)
			ereport(ERROR, errmsg("etcd sent an incomplete reply"));
		if (pair != NULL)
			read_key(pair, &keys[i]);
	}
}

/* To etcd, a key that does not exist has revision 0. */
static void
etcd_write(const StoredKey *key, const char *value)
{
	char *name = base64(key->name);

	post("kv/txn",
		 psprintf("{\"compare\":[{\"key\":\"%s\",\"target\":\"MOD\",\"result\":\"EQUAL\",\"mod_revision\":\"%lld\"}],"
				  "\"success\":[{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\"}}]}",
				  name, (long long) key->version, name, base64(value)));
}

static void
read_key(JsonbContainer *pair, StoredKey *key)
{
	const char *revision = string(pair, "mod_revision");
	const char *value = string(pair, "value");

	key->exists = true;
	scan_number(&revision, &key->version);

	if (pg_b64_decode(value, (int) strlen(value), (void *) key->value,
					  sizeof(key->value) - 1) < 0)
		*key->value = '\0'; /* malformed or too long, so no claim of ours */
}

static JsonbContainer *
post(const char *path, const char *body)
{
	StringInfoData reply;
	CURLcode code;
	long status = 0;
	JsonbContainer *json = NULL;
	const char *cause;

	initStringInfo(&reply);
	curl_easy_setopt(curl, CURLOPT_URL, psprintf("%s%s", base_url, path));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
	if ((code = curl_easy_perform(curl)) != CURLE_OK)
		ereport(ERROR,
				errmsg("could not talk to etcd: %s",
					   *curl_error ? curl_error : curl_easy_strerror(code)));

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	if (reply.data[0] == '{')
		json =
			&DatumGetJsonbP(DirectFunctionCall1(jsonb_in,
												CStringGetDatum(reply.data)))
				 ->root;
	if (status == 200 && json != NULL)
		return json;

	/* Errors that come from before the gateway are plain text. */
	cause = json ? string(json, "message") : reply.data;

	/*
	 * Servers must be given their user before etcd starts to ask for one.
	 * Until then etcd turns a login down, and we go on without a token.
	 */
	if (strcmp(path, LOGIN_PATH) == 0 &&
		strstr(cause, "authentication is not enabled") != NULL)
		return NULL;
	ereport(ERROR,
			errmsg("etcd answered with HTTP status %ld (%.*s)%s", status,
				   (int) Min(strcspn(cause, "\r\n"), 200), cause,
				   status == 404
					   ? "; its JSON gateway is required (--enable-grpc-gateway)"
					   : ""));
}

static size_t
receive(char *data, size_t size, size_t count, void *reply)
{
	if (((StringInfo) reply)->len > MAX_REPLY)
		return 0;
	appendBinaryStringInfo(reply, data, (int) (size * count));
	return size * count;
}

/* Returns the object or array under a name or else at an index, or NULL. */
static JsonbContainer *
part(JsonbContainer *parent, const char *name, int index)
{
	JsonbValue *value = NULL;

	if (parent && name && JsonContainerIsObject(parent))
		value = getKeyJsonValueFromContainer(parent, name, (int) strlen(name),
											 NULL);
	else if (parent && !name && JsonContainerIsArray(parent))
		value = getIthJsonbValueFromContainer(parent, index);
	return value && value->type == jbvBinary ? value->val.binary.data : NULL;
}

/* The string under a name.  etcd leaves out those that are empty. */
static char *
string(JsonbContainer *object, const char *name)
{
	JsonbValue *value = NULL;

	if (object && JsonContainerIsObject(object))
		value = getKeyJsonValueFromContainer(object, name, (int) strlen(name),
											 NULL);
	if (value == NULL || value->type != jbvString)
		return "";
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static char *
base64(const char *text)
{
	int length = (int) strlen(text);
	int size = pg_b64_enc_len(length);
	char *encoded = palloc(size + 1);

	encoded[pg_b64_encode((const void *) text, length, encoded, size)] = '\0';
	return encoded;
}
