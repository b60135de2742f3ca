/* metrics_page.h: GET /metrics, in Prometheus's text format. docs/monitoring.md lists them. */
#ifndef ROWBOAT_API_CONSOLE_METRICS_PAGE_H
#define ROWBOAT_API_CONSOLE_METRICS_PAGE_H

#include "api/console/page.h"

/* Answers at once, so that it works best when the rest does not. */
void metrics_page_serve(const struct visit *visit);

#endif
