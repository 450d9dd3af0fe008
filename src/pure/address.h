/*
 * address.h
 *		The value of snowflake.coordinator, taken apart.  Pure.
 */
#ifndef SNOWFLAKE_ADDRESS_H
#define SNOWFLAKE_ADDRESS_H

#include "pure/scan.h"

#define MAX_MEMBERS 9
#define MAX_MEMBER_TEXT 272
#define MAX_PREFIX_TEXT 200

/* An option that was not given is an empty string. */
typedef struct Address
{
	const char *kind; /* "etcd" or "zookeeper" */
	bool tls;
	int member_count;							/* 0 if the setting is empty */
	char members[MAX_MEMBERS][MAX_MEMBER_TEXT]; /* host:port */
	char prefix[MAX_PREFIX_TEXT + 1];			/* as /a/b */
	char user[MAXPGPATH];
	char password_file[MAXPGPATH];
	char ca_file[MAXPGPATH];
	char cert_file[MAXPGPATH];
	char key_file[MAXPGPATH];
} Address;

extern bool address_parse(const char *text, Address *address, Cause *cause);

#endif
