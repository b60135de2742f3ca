/* address.c: parses HOST:PORT. */
#include "base/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#include "base/bytes.h"

#define DIGITS "0123456789"

static bool consists_of(const char *text, const char *alphabet)
{
    return text[0] != '\0' && text[strspn(text, alphabet)] == '\0';
}

static bool parse_port(const char *text, struct address *address, struct status *status)
{
    unsigned long port = consists_of(text, DIGITS) ? strtoul(text, NULL, 10) : 0;
    if (port < 1 || port > UINT16_MAX) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "the port must be a number from 1 to 65535");
    }
    address->port = (uint16_t)port;
    return true;
}

static bool copy_host(struct bytes host, struct address *address, struct status *status)
{
    if (host.size == 0 || host.size >= sizeof address->host) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "the host must have 1 to %zu characters",
                    sizeof address->host - 1);
    }
    for (size_t index = 0; index < host.size; index++) {
        address->host[index] = (char)tolower(host.data[index]);
    }
    address->host[host.size] = '\0';
    return true;
}

static bool normalise_ipv6(struct address *address, struct status *status)
{
    struct in6_addr binary;
    if (inet_pton(AF_INET6, address->host, &binary) != 1) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "the brackets must hold an IPv6 address");
    }
    inet_ntop(AF_INET6, &binary, address->host, sizeof address->host);
    return true;
}

static bool check_name_or_ipv4(const char *host, struct status *status)
{
    if (strchr(host, ':') != NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "expected HOST:PORT, with an IPv6 host in brackets, as in [::1]:8086");
    }
    struct in_addr binary;
    if (consists_of(host, DIGITS ".") && inet_pton(AF_INET, host, &binary) != 1) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "the host is not a valid IPv4 address");
    }
    if (!consists_of(host, "abcdefghijklmnopqrstuvwxyz" DIGITS ".-_")) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "a host name may hold only letters, digits, '.', '-' and '_'");
    }
    return true;
}

static bool parse_parts(const char *text, struct address *address, struct status *status)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL || strchr(colon, ']') != NULL || strchr(text, '/') != NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "expected HOST:PORT, as in 127.0.0.1:8086");
    }
    size_t host_size = (size_t)(colon - text);
    if (text[0] == '[' && colon[-1] == ']') {
        return copy_host(bytes_of(text + 1, host_size - 2), address, status) &&
               normalise_ipv6(address, status) && parse_port(colon + 1, address, status);
    }
    return copy_host(bytes_of(text, host_size), address, status) &&
           check_name_or_ipv4(address->host, status) && parse_port(colon + 1, address, status);
}

bool address_parse(const char *text, struct address *address, struct status *status)
{
    if (!parse_parts(text, address, status)) {
        status_add_context(status, "bad address \"%s\"", bytes_quote(bytes_of_string(text)).text);
        return false;
    }
    return true;
}

const char *address_format(const struct address *address, struct arena *arena)
{
    bool is_ipv6 = strchr(address->host, ':') != NULL;
    return arena_format(arena, is_ipv6 ? "[%s]:%u" : "%s:%u", address->host, address->port);
}

bool address_equal(const struct address *left, const struct address *right)
{
    return left->port == right->port && strcmp(left->host, right->host) == 0;
}
