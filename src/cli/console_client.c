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

static bool read_token(struct console_client *client, struct status *status)
{
    FILE *file = fopen(client->token_file, "re");
    if (file == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "cannot read %s: %m", client->token_file);
    }
    char rest = '\0';
    int count = fscanf(file, " %255[0-9A-Za-z_] %c", client->token, &rest);
    fclose(file);
    return count == 1 ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "%s does not hold a token", client->token_file);
}

static const char *environment_value(const char *name)
{
    const char *value = secure_getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

bool console_client_init(struct console_client *client, struct config *config,
                         struct status *status)
{
    if (client->authority == NULL) {
        client->authority =
            config->certificates != NULL
                ? config_key_paths(config, AUTHORITY_NAME, &config->arena).certificate
                : environment_value("ROWBOAT_CA");
    }
    if (client->token_file == NULL) {
        client->token_file = environment_value("ROWBOAT_TOKEN_FILE");
    }
    client->uses_tls = client->authority != NULL || client->token_file != NULL;
    return client->token_file == NULL || read_token(client, status);
}

static void secure(CURL *curl, const struct console_client *client)
{
    if (client->authority != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, client->authority);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (client->token_file != NULL) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, client->token);
    }
}

static bool check_answer(CURL *curl, const char *url, struct bytes body, struct status *status)
{
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    if (code == 200) {
        return true;
    }
    if (body.size > 0 && body.data[body.size - 1] == '\n') {
        body.size--;
    }
    if (code == 401 || code == 403) {
        return FAIL(status, STATUS_PERMISSION_DENIED, "%s refused: %s (see --token-file)", url,
                    bytes_quote(body).text);
    }
    return FAIL(status, STATUS_UNAVAILABLE, "%s answered %ld: %s", url, code,
                bytes_quote(body).text);
}

static bool get(const struct console_client *client, const char *address, const char *path,
                struct buffer *body, struct status *status)
{
    char *url = memory_format("%s://%s%s", client->uses_tls ? "https" : "http", address, path);
    char cause[CURL_ERROR_SIZE] = "";
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* Not one that the environment names. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    secure(curl, client);
    bool fetched = curl_easy_perform(curl) == CURLE_OK
                       ? check_answer(curl, url, buffer_bytes(body), status)
                       : FAIL(status, STATUS_UNAVAILABLE, "cannot get %s: %s", url, cause);
    curl_easy_cleanup(curl);
    free(url);
    return fetched;
}

bool console_client_probe(const char *address, const char *path)
{
    struct buffer body = {0};
    struct status ignored;
    bool fetched = get(&(struct console_client){0}, address, path, &body, &ignored);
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

bool console_client_get_status(const struct console_client *client, const char *address,
                               json_t **page_out, struct status *status)
{
    struct buffer body = {0};
    bool fetched = get(client, address, "/status", &body, status) &&
                   parse_status(address, buffer_bytes(&body), page_out, status);
    buffer_free(&body);
    return fetched;
}
