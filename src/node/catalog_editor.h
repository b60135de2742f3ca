/* catalog_editor.h: changes to the catalog, planned here and committed by the home cluster.
 *
 * A change applies only to the version that it was planned from. This node's changes take turns, so
 * only another node's can make one start again. */
#ifndef ROWBOAT_NODE_CATALOG_EDITOR_H
#define ROWBOAT_NODE_CATALOG_EDITOR_H

#include "node/parts.h"

struct catalog_editor *catalog_editor_create(void);

/* Requests must have been cancelled. */
void catalog_editor_destroy(struct catalog_editor *editor);

#endif
