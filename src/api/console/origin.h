/* origin.h: keeps web pages of other sites from using a node through a browser. */
#ifndef ROWBOAT_API_CONSOLE_ORIGIN_H
#define ROWBOAT_API_CONSOLE_ORIGIN_H

#include "base/status.h"

/* Takes the HOST:PORT that the node listens on, and a request's Host and Origin headers, each NULL
 * if absent. Fails with PERMISSION_DENIED. `own_address` is NULL under TLS, where the certificate
 * decides which names reach the node. */
bool origin_check(const char *own_address, const char *host, const char *origin,
                  struct status *status);

#endif
