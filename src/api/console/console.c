#include "api/console/console.h"

#include <microhttpd.h>

#include "api/auth/token_exchange.h"
#include "api/console/origin.h"
#include "api/console/status_page.h"

/* Probes give up after about a second, and a refusal tells them more than silence. */
#define READINESS_PATIENCE (750 * MILLISECOND)

/* A page that waits for the node. Lives in its request's arena. */
struct pending_page {
    struct node *node;
    struct http_request *http;
    struct request request;
    struct timer patience;
    struct survey *survey; /* For /status. */
};

static void respond(struct http_request *request, unsigned code, const char *type, const char *text)
{
    const struct http_header headers[] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "DENY"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"WWW-Authenticate", "Basic realm=\"Rowboat\""}, /* Last, since only a 401 has it. */
    };
    const char *line = arena_format(http_request_arena(request), "%s\n", text);
    size_t header_count = COUNT_OF(headers) - (code != MHD_HTTP_UNAUTHORIZED);
    http_request_respond(request, code, headers, header_count, bytes_of_string(line));
}

static void respond_in_text(struct http_request *request, unsigned code, const char *text)
{
    respond(request, code, "text/plain; charset=utf-8", text);
}

static void stop_waiting(void *context)
{
    struct pending_page *page = context;
    request_cancel(&page->request);
    timer_stop(&page->patience);
}

static void lose_patience(void *context)
{
    struct pending_page *page = context;
    stop_waiting(page);
    respond_in_text(page->http, MHD_HTTP_SERVICE_UNAVAILABLE,
                    "this node has no leader, or has not caught up with it");
}

static struct pending_page *start_waiting(struct console *console, struct http_request *request)
{
    struct pending_page *page = ARENA_NEW(http_request_arena(request), struct pending_page);
    page->node = console->node;
    page->http = request;
    timer_init(&page->patience, node_runtime(console->node), lose_patience, page);
    http_request_observe(request, stop_waiting, page);
    return page;
}

static void finish_status(struct request *request, const struct status *failure,
                          struct bytes result)
{
    (void)failure;
    (void)result;
    struct pending_page *page = CONTAINER_OF(request, struct pending_page, request);
    json_t *json = status_page_build(node_topology(page->node), page->survey);
    char *text = json_dumps(json, JSON_INDENT(2));
    respond(page->http, MHD_HTTP_OK, "application/json", text);
    free(text);
    json_decref(json);
}

static void serve_status(struct console *console, struct http_request *request)
{
    struct pending_page *page = start_waiting(console, request);
    page->survey = ARENA_NEW(http_request_arena(request), struct survey);
    page->request.done = finish_status;
    node_survey(console->node, page->survey, &page->request);
}

static void finish_readiness(struct request *request, const struct status *failure,
                             struct bytes result)
{
    (void)result;
    struct pending_page *page = CONTAINER_OF(request, struct pending_page, request);
    timer_stop(&page->patience);
    if (failure != NULL) {
        respond_in_text(page->http, MHD_HTTP_SERVICE_UNAVAILABLE, failure->message);
    } else {
        respond_in_text(page->http, MHD_HTTP_OK, "ready");
    }
}

/* A node is ready if it could serve a read now, so the page does what a read does. */
static void serve_readiness(struct console *console, struct http_request *request)
{
    struct pending_page *page = start_waiting(console, request);
    page->request.done = finish_readiness;
    timer_start(&page->patience, READINESS_PATIENCE);
    node_catch_up(console->node, NULL, &page->request);
}

static void serve_health(struct console *console, struct http_request *request)
{
    (void)console;
    respond_in_text(request, MHD_HTTP_OK, "ok");
}

static const struct page {
    const char *path;
    void (*serve)(struct console *console, struct http_request *request);
    enum role role; /* On the whole deployment. */
} PAGES[] = {
    {"/status", serve_status, ROLE_MONITOR},
    {"/healthz", serve_health, ROLE_PUBLIC},
    {"/readyz", serve_readiness, ROLE_PUBLIC},
};

static const struct page *find_page(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(PAGES); index++) {
        if (strcmp(PAGES[index].path, path) == 0) {
            return &PAGES[index];
        }
    }
    return NULL;
}

static void refuse_method(struct http_request *request)
{
    const struct http_header allowed = {"Allow", "GET, HEAD"};
    http_request_respond(request, MHD_HTTP_METHOD_NOT_ALLOWED, &allowed, 1, BYTES_EMPTY);
}

static int64_t wall_time(const struct console *console)
{
    struct runtime *runtime = node_runtime(console->node);
    return runtime->wall_micros(runtime);
}

static void serve_token(struct console *console, struct http_request *request, struct bytes form)
{
    const char *answer = NULL;
    bool granted = token_exchange(console->credentials, form, wall_time(console),
                                  http_request_arena(request), &answer);
    respond(request, granted ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, "application/json", answer);
}

static bool authorize(const struct console *console, const struct http_message *message,
                      enum role role, struct status *status)
{
    const char *header = http_message_header(message, "authorization");
    const struct principal *principal = NULL;
    return role == ROLE_PUBLIC ||
           (credentials_sign_in(console->credentials, bytes_of_string(header != NULL ? header : ""),
                                wall_time(console), &principal, status) &&
            principal_check(principal, role, BYTES_EMPTY, status));
}

static void refuse(struct http_request *request, const struct status *cause)
{
    bool is_stranger = cause->code == STATUS_UNAUTHENTICATED;
    respond_in_text(request, is_stranger ? MHD_HTTP_UNAUTHORIZED : MHD_HTTP_FORBIDDEN,
                    cause->message);
}

void console_handle(struct http_request *request, const struct http_message *message, void *context)
{
    struct console *console = context;
    const struct page *page = find_page(message->path);
    struct status status;
    if (!origin_check(console->credentials == NULL ? console->address : NULL,
                      http_message_header(message, "host"), http_message_header(message, "origin"),
                      &status) ||
        (page != NULL && !authorize(console, message, page->role, &status))) {
        refuse(request, &status);
    } else if (strcmp(message->path, "/token") == 0) {
        serve_token(console, request, message->body);
    } else if (page == NULL && strcmp(message->method, "POST") == 0) {
        console->post_handler(request, message, console->post_context);
    } else if (page == NULL) {
        respond_in_text(request, MHD_HTTP_NOT_FOUND,
                        "no such page; the pages are /status, /healthz and /readyz");
    } else if (strcmp(message->method, "GET") != 0 && strcmp(message->method, "HEAD") != 0) {
        refuse_method(request);
    } else {
        page->serve(console, request);
    }
}
