/* rows_page.h: a few rows of a table, for the console.
 *
 * The query names the `table`, and may give a key `prefix` and a key to `start` at, in base64. */
#ifndef ROWBOAT_API_CONSOLE_ROWS_PAGE_H
#define ROWBOAT_API_CONSOLE_ROWS_PAGE_H

#include "api/console/page.h"

/* Answers at once from this node's store, with or without a leader, so the rows may be stale. */
void rows_page_serve(const struct visit *visit);

#endif
