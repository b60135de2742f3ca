#include "cli/console_client.h"

#include <curl/curl.h>

#include "api/console/status_page.h"
#include "base/buffer.h"

#define MAX_PAGE_SIZE MIB
#define TIMEOUT_SECONDS 5L

static size_t receive(char *data, size_t unit, size_t count, void *context)
{
    struct buffer *body = context;
    if (unit * count > MAX_PAGE_SIZE - body->size) {
        return 0;
    }
    buffer_append(body, bytes_of(data, unit * count));
    return unit * count;
}

static bool get(const char *address, const char *path, struct buffer *body, struct status *status)
{
    char *url = memory_format("http://%s%s", address, path);
    char cause[CURL_ERROR_SIZE] = "";
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* Not one that the environment names. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    bool fetched = curl_easy_perform(curl) == CURLE_OK ||
                   FAIL(status, STATUS_UNAVAILABLE, "cannot get %s: %s", url, cause);
    curl_easy_cleanup(curl);
    free(url);
    return fetched;
}

bool console_client_probe(const char *address, const char *path)
{
    struct buffer body = {0};
    struct status ignored;
    bool fetched = get(address, path, &body, &ignored);
    buffer_free(&body);
    return fetched;
}

static bool parse_status(const char *address, struct bytes body, json_t **page_out,
                         struct status *status)
{
    json_t *page = json_loadb((const char *)body.data, body.size, 0, NULL);
    if (json_integer_value(json_object_get(page, "version")) != STATUS_PAGE_VERSION ||
        json_array_size(json_object_get(page, "clusters")) == 0) {
        json_decref(page);
        return FAIL(status, STATUS_FAILED_PRECONDITION,
                    "%s is not the HTTP port of a node that this version of Rowboat understands",
                    address);
    }
    *page_out = page;
    return true;
}

bool console_client_get_status(const char *address, json_t **page_out, struct status *status)
{
    struct buffer body = {0};
    bool fetched = get(address, "/status", &body, status) &&
                   parse_status(address, buffer_bytes(&body), page_out, status);
    buffer_free(&body);
    return fetched;
}
