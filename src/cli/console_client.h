/* console_client.h: asks a node's HTTP port, at HOST:PORT, and waits for a limited time. */
#ifndef ROWBOAT_CLI_CONSOLE_CLIENT_H
#define ROWBOAT_CLI_CONSOLE_CLIENT_H

#include <curl/curl.h>
#include <jansson.h>

#include "base/buffer.h"
#include "base/config.h"

/* For the help of every command that calls console_client_init(). */
#define CONSOLE_CLIENT_HELP                                                     \
    "  --token-file FILE  holds a token from `rowboat principal add` (default " \
    "$ROWBOAT_TOKEN_FILE)\n"                                                    \
    "  --ca FILE          the deployment's ca.crt (default the configuration's, or $ROWBOAT_CA)\n"

/* How to reach a secured deployment. A zeroed one speaks plain HTTP, and has no credentials. */
struct console_client {
    const char *authority;  /* The value of --ca. NULL trusts the system's authorities. */
    const char *token_file; /* The value of --token-file. */
    bool uses_tls;
    char token[256];
    CURL *curl; /* Keeps connections open between requests. */
};

/* Fills in what the options left out, and reads the token. The client borrows from `config`, which
 * may be empty. */
bool console_client_init(struct console_client *client, struct config *config,
                         struct status *status);

void console_client_close(struct console_client *client);

/* Whether GET `path` answers 200. Fails with UNAVAILABLE only if nothing takes the connection, or
 * the answer is 503. Any other code says nothing about the node. */
bool console_client_check(struct console_client *client, const char *address, const char *path,
                          struct status *status);

/* The same, in plain HTTP. */
bool console_client_probe(const char *address, const char *path);

/* Release *page_out with json_decref(). */
bool console_client_get_status(struct console_client *client, const char *address,
                               json_t **page_out, struct status *status);

/* Appends the answer. */
bool console_client_post(struct console_client *client, const char *address, const char *path,
                         struct bytes body, struct buffer *answer, struct status *status);

#endif
