/* http.h: an HTTP/1.1 server on the loop. */
#ifndef ROWBOAT_NET_HTTP_H
#define ROWBOAT_NET_HTTP_H

#include "base/arena.h"
#include "net/event_loop.h"
#include "net/tls.h"

#define HTTP_MAX_BODY_SIZE (5 * MIB)

struct http_server;
struct http_request;

struct http_header {
    const char *name;
    const char *value;
};

/* All of it lives until the request is answered or cancelled. */
struct http_message {
    const char *method;
    const char *path;                  /* Without the query. */
    const struct http_header *headers; /* Names are in lower case. */
    size_t header_count;
    struct bytes body;
    bool body_too_large; /* The body was discarded, and the handler says so in its own form. */
};

/* Runs once the request has arrived, and must answer it, now or later. */
typedef void http_handler(struct http_request *request, const struct http_message *message,
                          void *context);

/* Without `tls`, the address must be on loopback. */
bool http_server_open(struct event_loop *loop, const char *listen_address, struct tls *tls,
                      http_handler *handler, void *context, struct http_server **server_out,
                      struct status *status);

/* Refuses new connections, closes each open one after its next answer, and runs `drained` once no
 * request is under way. */
void http_server_drain(struct http_server *server, void (*drained)(void *context), void *context);

/* Cancels unanswered requests and frees the server. Not from the handler. */
void http_server_close(struct http_server *server);

/* NULL if absent. */
const char *http_message_header(const struct http_message *message, const char *name);

/* The decoded value of a query's argument, which lives as long as the request. NULL if absent. */
const char *http_request_argument(struct http_request *request, const char *name);

/* Freed with the request. */
struct arena *http_request_arena(struct http_request *request);

/* For a request that outlasts its handler. Only closing the server cancels it: an answer to a
 * client that has left is dropped. The request is gone once `cancelled` returns. */
void http_request_observe(struct http_request *request, void (*cancelled)(void *context),
                          void *context);

/* Copies the headers and the body, leaving out any header that holds a line break. The request may
 * not be used again. */
void http_request_respond(struct http_request *request, unsigned code,
                          const struct http_header *headers, size_t header_count,
                          struct bytes body);

#endif
