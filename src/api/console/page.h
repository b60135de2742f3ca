/* page.h: what every page of the HTTP port is given, and how it answers. */
#ifndef ROWBOAT_API_CONSOLE_PAGE_H
#define ROWBOAT_API_CONSOLE_PAGE_H

#include <jansson.h>

#include "api/auth/principal.h"
#include "net/http.h"
#include "node/node.h"

/* Lasts while the page's handler runs. */
struct visit {
    struct node *node;
    struct http_request *http;
    const struct http_message *message;
    const struct principal *principal; /* NULL for a public page. */
};

/* Each of these answers, with the headers that keep other sites out. */
void page_respond(struct http_request *request, unsigned code, const char *type, struct bytes body);
void page_respond_in_text(struct http_request *request, unsigned code, const char *line);
void page_respond_in_json(struct http_request *request, json_t *json); /* Releases `json`. */
void page_refuse(struct http_request *request, const struct status *cause);

/* Users' bytes need not be UTF-8, so JSON carries them as a string of hexadecimal digits. */
json_t *page_json_of_bytes(struct bytes value);

#endif
