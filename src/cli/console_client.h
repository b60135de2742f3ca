/* console_client.h: asks a node's HTTP port, at HOST:PORT, and waits a few seconds at most. */
#ifndef ROWBOAT_CLI_CONSOLE_CLIENT_H
#define ROWBOAT_CLI_CONSOLE_CLIENT_H

#include <jansson.h>

#include "base/status.h"

/* Whether GET `path` answers 200. */
bool console_client_probe(const char *address, const char *path);

/* Release *page_out with json_decref(). */
bool console_client_get_status(const char *address, json_t **page_out, struct status *status);

#endif
