/* api.h: Tablestore's table and row calls, over HTTP. */
#ifndef ROWBOAT_API_TABLESTORE_API_H
#define ROWBOAT_API_TABLESTORE_API_H

#include "api/auth/credentials.h"
#include "net/http.h"
#include "node/node.h"

struct tablestore_api;

/* Close the HTTP server first, then the API, then the node. */
struct tablestore_api *tablestore_api_open(struct node *node, struct credentials *credentials);
void tablestore_api_close(struct tablestore_api *api);

/* An http_handler, whose context is the API. */
void tablestore_api_handle(struct http_request *request, const struct http_message *message,
                           void *context);

#endif
