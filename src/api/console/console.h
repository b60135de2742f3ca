/* console.h: answers a node's HTTP port, and decides who may see each page. */
#ifndef ROWBOAT_API_CONSOLE_CONSOLE_H
#define ROWBOAT_API_CONSOLE_CONSOLE_H

#include "api/auth/credentials.h"
#include "net/http.h"
#include "node/node.h"

/* Filled in by its owner. Close the HTTP server before the node. */
struct console {
    struct node *node;
    struct credentials *credentials; /* With them comes TLS. */
    const char *address;             /* Of the HTTP port. */
    http_handler *post_handler;      /* Takes POSTs to every other path. */
    void *post_context;
};

/* An http_handler whose context is a console. */
void console_handle(struct http_request *request, const struct http_message *message,
                    void *context);

#endif
