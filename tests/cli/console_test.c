/* console_test.c: the HTTP port of a real node. */
#include <curl/curl.h>

#include "api/console/origin.h"
#include "tests/support/deployment.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static size_t discard(char *data, size_t unit, size_t count, void *context)
{
    (void)data;
    (void)context;
    return unit * count;
}

/* The response's code. `header` may be NULL. */
static long ask(const struct deployment_node *node, const char *method, const char *path,
                const char *header)
{
    char *url = memory_format("http://%s%s", node->http, path);
    struct curl_slist *headers = header != NULL ? curl_slist_append(NULL, header) : NULL;
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    CHECK(curl_easy_perform(curl) == CURLE_OK, "no answer from %s", url);
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    free(url);
    return code;
}

TEST(console, only_the_hosts_and_the_origin_of_the_node_pass)
{
    static const struct {
        const char *host;
        const char *origin;
        bool passes;
    } CASES[] = {
        {NULL, NULL, true},
        {"127.0.0.1", NULL, true},
        {"127.8.9.1:80", NULL, true},
        {"[::1]", NULL, true},
        {"[::1]:8087", "http://[::1]:8087", true},
        {"LocalHost:8087", "http://localhost:8087", true},
        {"boat.test", NULL, true},
        {"", NULL, false},
        {"0.0.0.0:8087", NULL, false},
        {"site.example:8087", "http://site.example:8087", false},
        {"localhost.site.example", NULL, false},
        {"127.0.0.1.site.example:8087", NULL, false},
        {"localhost:8087", "http://localhost:3000", false},
        {"localhost:8087", "https://localhost:8087", false},
        {"localhost:8087", "null", false},
        {NULL, "http://localhost:8087", false},
    };
    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        struct status status;
        cr_expect_eq(
            origin_check("boat.test:8087", CASES[index].host, CASES[index].origin, &status),
            CASES[index].passes, "case %zu", index);
    }
}

TEST(console, requests_are_routed_or_refused)
{
    struct deployment *deployment = deployment_start(1, 1);
    const struct deployment_node *node = &deployment->nodes[0];
    cr_expect_eq(ask(node, "GET", "/status", NULL), 200);
    cr_expect_eq(ask(node, "GET", "/healthz?probe=1", "Host: localhost"), 200);
    cr_expect_eq(ask(node, "GET", "/nothing", NULL), 404);
    cr_expect_eq(ask(node, "DELETE", "/status", NULL), 405);
    cr_expect_eq(ask(node, "GET", "/status", "Host: site.example"), 403);
    cr_expect_eq(ask(node, "POST", "/ListTable", "Origin: http://site.example"), 403);
    deployment_destroy(deployment);
}

TEST(console, a_node_is_healthy_when_it_runs_and_ready_when_it_has_a_leader)
{
    struct deployment *deployment = deployment_create(1, 3);
    struct deployment_node *node = &deployment->nodes[0];
    deployment_restart(node);
    cr_assert_eq(ask(node, "GET", "/healthz", NULL), 200);
    cr_assert_eq(ask(node, "GET", "/readyz", NULL), 503);
    deployment_restart(&deployment->nodes[1]);
    AWAIT(ask(node, "GET", "/readyz", NULL) == 200, "two nodes of three are not ready");
    deployment_destroy(deployment);
}
