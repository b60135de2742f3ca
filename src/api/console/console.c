#include "api/console/console.h"

#include <microhttpd.h>

#include "api/auth/token_exchange.h"
#include "api/console/admin.h"
#include "api/console/catalog_page.h"
#include "api/console/metrics_page.h"
#include "api/console/origin.h"
#include "api/console/rows_page.h"
#include "api/console/status_page.h"
#include "api/console/web_files.h"

/* Probes give up after about a second, and a refusal tells them more than silence. */
#define READINESS_PATIENCE (750 * MILLISECOND)

/* A page that waits for the node. Lives in its request's arena. */
struct pending_page {
    struct node *node;
    struct http_request *http;
    struct request request;
    struct timer patience;
    struct survey *survey; /* For a status. */
    status_builder *build;
};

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
    page_respond_in_text(page->http, MHD_HTTP_SERVICE_UNAVAILABLE,
                         "this node has no leader, or has not caught up with it");
}

static struct pending_page *start_waiting(const struct visit *visit)
{
    struct pending_page *page = ARENA_NEW(http_request_arena(visit->http), struct pending_page);
    page->node = visit->node;
    page->http = visit->http;
    timer_init(&page->patience, node_runtime(visit->node), lose_patience, page);
    http_request_observe(visit->http, stop_waiting, page);
    return page;
}

static void finish_status(struct request *request, const struct status *failure,
                          struct bytes result)
{
    (void)failure;
    (void)result;
    struct pending_page *page = CONTAINER_OF(request, struct pending_page, request);
    page_respond_in_json(page->http, page->build(node_topology(page->node), page->survey));
}

static void start_status(const struct visit *visit, status_builder *build)
{
    struct pending_page *page = start_waiting(visit);
    page->survey = ARENA_NEW(http_request_arena(visit->http), struct survey);
    page->build = build;
    page->request.done = finish_status;
    node_survey(visit->node, page->survey, &page->request);
}

static void serve_status(const struct visit *visit)
{
    start_status(visit, status_page_build);
}

static void serve_status_with_traffic(const struct visit *visit)
{
    start_status(visit, status_page_build_with_traffic);
}

static void finish_readiness(struct request *request, const struct status *failure,
                             struct bytes result)
{
    (void)result;
    struct pending_page *page = CONTAINER_OF(request, struct pending_page, request);
    timer_stop(&page->patience);
    if (failure != NULL) {
        page_respond_in_text(page->http, MHD_HTTP_SERVICE_UNAVAILABLE, failure->message);
    } else {
        page_respond_in_text(page->http, MHD_HTTP_OK, "ready");
    }
}

/* A node is ready if it could serve a read now, so the page does what a read does. */
static void serve_readiness(const struct visit *visit)
{
    struct pending_page *page = start_waiting(visit);
    page->request.done = finish_readiness;
    timer_start(&page->patience, READINESS_PATIENCE);
    node_catch_up(visit->node, NULL, &page->request);
}

static void serve_health(const struct visit *visit)
{
    page_respond_in_text(visit->http, MHD_HTTP_OK, "ok");
}

static const struct page {
    const char *path;
    void (*serve)(const struct visit *visit);
    enum role role; /* On the whole deployment. A page for ROLE_ANY checks the rest itself. */
} PAGES[] = {
    {"/status", serve_status, ROLE_MONITOR},
    {"/healthz", serve_health, ROLE_PUBLIC},
    {"/readyz", serve_readiness, ROLE_PUBLIC},
    {"/metrics", metrics_page_serve, ROLE_MONITOR},
    {"/console/status", serve_status_with_traffic, ROLE_MONITOR},
    {"/console/catalog", catalog_page_serve, ROLE_ANY},
    {"/console/rows", rows_page_serve, ROLE_ANY},
};

/* The files hold no secret, but a browser must be asked to sign in when it opens the first. */
static const struct page WEB_FILE = {NULL, web_files_serve, ROLE_ANY};

static const struct page *find_page(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(PAGES); index++) {
        if (strcmp(PAGES[index].path, path) == 0) {
            return &PAGES[index];
        }
    }
    return web_files_include(path) ? &WEB_FILE : NULL;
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
    page_respond(request, granted ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, "application/json",
                 bytes_of_string(answer));
}

static bool authorize(const struct console *console, struct visit *visit, enum role role,
                      struct status *status)
{
    const char *header = http_message_header(visit->message, "authorization");
    return role == ROLE_PUBLIC ||
           (credentials_sign_in(console->credentials, bytes_of_string(header != NULL ? header : ""),
                                wall_time(console), &visit->principal, status) &&
            principal_check(visit->principal, role, BYTES_EMPTY, status));
}

static void serve_admin(const struct console *console, struct visit *visit)
{
    struct status status;
    if (authorize(console, visit, ROLE_ADMIN, &status)) {
        admin_serve(visit->node, visit->http, visit->message->body);
    } else {
        page_refuse(visit->http, &status);
    }
}

void console_handle(struct http_request *request, const struct http_message *message, void *context)
{
    struct console *console = context;
    const struct page *page = find_page(message->path);
    struct visit visit = {.node = console->node, .http = request, .message = message};
    struct status status;
    if (!origin_check(console->credentials == NULL ? console->address : NULL,
                      http_message_header(message, "host"), http_message_header(message, "origin"),
                      &status) ||
        (page != NULL && !authorize(console, &visit, page->role, &status))) {
        page_refuse(request, &status);
    } else if (strcmp(message->path, "/token") == 0) {
        serve_token(console, request, message->body);
    } else if (strcmp(message->path, ADMIN_PATH) == 0 && strcmp(message->method, "POST") == 0) {
        serve_admin(console, &visit);
    } else if (page == NULL && strcmp(message->method, "POST") == 0) {
        console->post_handler(request, message, console->post_context);
    } else if (page == NULL) {
        page_respond_in_text(
            request, MHD_HTTP_NOT_FOUND,
            "no such page; the pages are /, /status, /metrics, /healthz and /readyz");
    } else if (strcmp(message->method, "GET") != 0 && strcmp(message->method, "HEAD") != 0) {
        refuse_method(request);
    } else {
        page->serve(&visit);
    }
}
