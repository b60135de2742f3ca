#include "api/console/page.h"

#include <microhttpd.h>

#include "api/auth/encoding.h"

/* Trusted types make the browser refuse to parse any string as markup. */
#define CONTENT_POLICY                                                                  \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'; trusted-types 'none'"

void page_respond(struct http_request *request, unsigned code, const char *type, struct bytes body)
{
    const struct http_header headers[] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", CONTENT_POLICY},
        {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "DENY"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"WWW-Authenticate", "Basic realm=\"Rowboat\""}, /* Last, since only a 401 has it. */
    };
    size_t header_count = COUNT_OF(headers) - (code != MHD_HTTP_UNAUTHORIZED);
    http_request_respond(request, code, headers, header_count, body);
}

static struct bytes with_line_end(struct http_request *request, const char *text)
{
    return bytes_of_string(arena_format(http_request_arena(request), "%s\n", text));
}

void page_respond_in_text(struct http_request *request, unsigned code, const char *line)
{
    page_respond(request, code, "text/plain; charset=utf-8", with_line_end(request, line));
}

void page_respond_in_json(struct http_request *request, json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2));
    page_respond(request, MHD_HTTP_OK, "application/json", with_line_end(request, text));
    free(text);
    json_decref(json);
}

static unsigned http_code_of(enum status_code code)
{
    switch (code) {
    case STATUS_INVALID_ARGUMENT:
        return MHD_HTTP_BAD_REQUEST;
    case STATUS_UNAUTHENTICATED:
        return MHD_HTTP_UNAUTHORIZED;
    case STATUS_PERMISSION_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case STATUS_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void page_refuse(struct http_request *request, const struct status *cause)
{
    page_respond_in_text(request, http_code_of(cause->code), cause->message);
}

json_t *page_json_of_bytes(struct bytes value)
{
    char *digits = memory_allocate(2 * value.size + 1);
    hex_encode(value, digits);
    json_t *json = json_stringn(digits, 2 * value.size);
    free(digits);
    return json;
}
