#include "cli/console_client.h"

#include "api/console/status_page.h"

#define MAX_PAGE_SIZE (64 * MIB)
#define TIMEOUT_SECONDS 5L

/* The node's own limits end a change sooner, and with a better message. */
#define POST_TIMEOUT_SECONDS 180L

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
    return FAIL(status, code == 503 ? STATUS_UNAVAILABLE : STATUS_UNKNOWN, "%s answered %ld: %s",
                url, code, bytes_quote(body).text);
}

static bool found_nobody(CURL *curl, CURLcode code)
{
    long new_connections = 0;
    long sent_size = 0;
    curl_easy_getinfo(curl, CURLINFO_NUM_CONNECTS, &new_connections);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent_size);
    return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
           (code == CURLE_OPERATION_TIMEDOUT && new_connections == 0 && sent_size == 0);
}

/* Posts `upload`, unless it is NULL. */
static bool fetch(struct console_client *client, const char *address, const char *path,
                  const struct bytes *upload, struct buffer *body, struct status *status)
{
    char *url = memory_format("%s://%s%s", client->uses_tls ? "https" : "http", address, path);
    char cause[CURL_ERROR_SIZE] = "";
    if (client->curl == NULL) {
        client->curl = curl_easy_init();
    }
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* Not one that the environment names. */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT,
                     upload != NULL ? POST_TIMEOUT_SECONDS : TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    if (upload != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, upload->data);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)upload->size);
    }
    secure(curl, client);
    CURLcode code = curl_easy_perform(curl);
    const char *reason =
        code == CURLE_UNSUPPORTED_PROTOCOL ? "that is not a node's HTTP port" : cause;
    bool fetched =
        code == CURLE_OK
            ? check_answer(curl, url, buffer_bytes(body), status)
            : FAIL(status, found_nobody(curl, code) ? STATUS_UNAVAILABLE : STATUS_UNKNOWN,
                   "cannot get %s: %s", url, reason);
    curl_easy_reset(curl);
    free(url);
    return fetched;
}

void console_client_close(struct console_client *client)
{
    curl_easy_cleanup(client->curl);
    client->curl = NULL;
}

bool console_client_post(struct console_client *client, const char *address, const char *path,
                         struct bytes body, struct buffer *answer, struct status *status)
{
    return fetch(client, address, path, &body, answer, status);
}

bool console_client_check(struct console_client *client, const char *address, const char *path,
                          struct status *status)
{
    struct buffer body = {0};
    bool fetched = fetch(client, address, path, NULL, &body, status);
    buffer_free(&body);
    return fetched;
}

bool console_client_probe(const char *address, const char *path)
{
    struct console_client client = {0};
    struct status ignored;
    bool fetched = console_client_check(&client, address, path, &ignored);
    console_client_close(&client);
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

bool console_client_get_status(struct console_client *client, const char *address,
                               json_t **page_out, struct status *status)
{
    struct buffer body = {0};
    bool fetched = fetch(client, address, "/status", NULL, &body, status) &&
                   parse_status(address, buffer_bytes(&body), page_out, status);
    buffer_free(&body);
    return fetched;
}
