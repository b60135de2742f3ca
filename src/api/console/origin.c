#include "api/console/origin.h"

#include <strings.h>

#include "base/address.h"

#define SCHEME "http://"

/* The port is not compared: a tunnel changes it, and Tablestore's Node SDK leaves it out. */
static bool names_loopback(const char *host)
{
    const char *colon = strrchr(host, ':');
    bool has_port = colon != NULL && strchr(colon, ']') == NULL;
    char *text = memory_format("%s%s", host, has_port ? "" : ":80");
    struct address address;
    struct status ignored;
    bool is_loopback = address_parse(text, &address, &ignored) && address_is_loopback(&address);
    free(text);
    return is_loopback;
}

static bool is_same_origin(const char *host, const char *origin)
{
    return host != NULL && strncmp(origin, SCHEME, strlen(SCHEME)) == 0 &&
           strcasecmp(origin + strlen(SCHEME), host) == 0;
}

bool origin_check(const char *host, const char *origin, struct status *status)
{
    if (host != NULL && !names_loopback(host)) {
        return FAIL(status, STATUS_PERMISSION_DENIED,
                    "the Host header must be localhost or a loopback address");
    }
    if (origin != NULL && !is_same_origin(host, origin)) {
        return FAIL(status, STATUS_PERMISSION_DENIED, "requests from other origins are refused");
    }
    return true;
}
