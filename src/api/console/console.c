#include "api/console/console.h"

#include <microhttpd.h>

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
    };
    const char *line = arena_format(http_request_arena(request), "%s\n", text);
    http_request_respond(request, code, headers, COUNT_OF(headers), bytes_of_string(line));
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
} PAGES[] = {
    {"/status", serve_status},
    {"/healthz", serve_health},
    {"/readyz", serve_readiness},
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

void console_handle(struct http_request *request, const struct http_message *message, void *context)
{
    struct console *console = context;
    const struct page *page = find_page(message->path);
    struct status status;
    if (!origin_check(console->address, http_message_header(message, "host"),
                      http_message_header(message, "origin"), &status)) {
        respond_in_text(request, MHD_HTTP_FORBIDDEN, status.message);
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
