#include "api/console/origin.h"

#include <arpa/inet.h>
#include <strings.h>

#include "base/address.h"

static bool is_loopback(const char *host)
{
    struct in_addr binary;
    if (inet_pton(AF_INET, host, &binary) == 1) {
        return ntohl(binary.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    return strcmp(host, "::1") == 0 || strcmp(host, "localhost") == 0;
}

/* The port is not compared: a tunnel changes it, and Tablestore's Node SDK leaves it out. */
static bool names_this_node(const char *own_address, const char *host)
{
    const char *colon = strrchr(host, ':');
    bool has_port = colon != NULL && strchr(colon, ']') == NULL;
    char *text = memory_format("%s%s", host, has_port ? "" : ":80");
    struct address named;
    struct address own;
    struct status ignored;
    bool parsed =
        address_parse(text, &named, &ignored) && address_parse(own_address, &own, &ignored);
    free(text);
    return parsed && (is_loopback(named.host) || strcmp(named.host, own.host) == 0);
}

static bool is_same_origin(const char *scheme, const char *host, const char *origin)
{
    return host != NULL && strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

bool origin_check(const char *own_address, const char *host, const char *origin,
                  struct status *status)
{
    if (own_address != NULL && host != NULL && !names_this_node(own_address, host)) {
        return FAIL(
            status, STATUS_PERMISSION_DENIED,
            "the Host header must be localhost, a loopback address or the host of this node");
    }
    if (origin != NULL &&
        !is_same_origin(own_address == NULL ? "https://" : "http://", host, origin)) {
        return FAIL(status, STATUS_PERMISSION_DENIED, "requests from other origins are refused");
    }
    return true;
}
