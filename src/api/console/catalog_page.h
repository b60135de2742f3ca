/* catalog_page.h: the tables and app profiles that a principal may read, for the console. */
#ifndef ROWBOAT_API_CONSOLE_CATALOG_PAGE_H
#define ROWBOAT_API_CONSOLE_CATALOG_PAGE_H

#include "api/console/page.h"

/* Answers at once, from this node's copy of the catalog. */
void catalog_page_serve(const struct visit *visit);

#endif
