/* status_page.h: a survey as the JSON of GET /status, which docs/configuration.md describes. */
#ifndef ROWBOAT_API_CONSOLE_STATUS_PAGE_H
#define ROWBOAT_API_CONSOLE_STATUS_PAGE_H

#include <jansson.h>

#include "node/survey.h"

enum {
    STATUS_PAGE_VERSION = 1
};

/* Release the result with json_decref(). */
typedef json_t *status_builder(const struct topology *topology, const struct survey *survey);

status_builder status_page_build;

/* Adds what the console plots: each node's count of requests, by how long they took. */
status_builder status_page_build_with_traffic;

#endif
