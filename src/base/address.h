/* address.h: HOST:PORT, as people write it. Nothing here resolves a name. */
#ifndef ROWBOAT_BASE_ADDRESS_H
#define ROWBOAT_BASE_ADDRESS_H

#include <stdint.h>

#include "base/arena.h"
#include "base/status.h"

struct address {
    char host[256]; /* A host name, or an IPv4 or IPv6 address without brackets. */
    uint16_t port;  /* Never 0. */
};

/* Accepts "db.example.com:8086", "10.0.0.1:8086" and "[::1]:8086". The host comes out in lower
 * case, and an IPv6 address in its shortest form, so that equal addresses have equal fields. */
bool address_parse(const char *text, struct address *address, struct status *status);

/* The reverse. `arena` owns the text. */
const char *address_format(const struct address *address, struct arena *arena);

bool address_equal(const struct address *left, const struct address *right);

#endif
