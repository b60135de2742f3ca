#include "cli/remote.h"

#include "base/address.h"
#include "base/assert.h"

enum {
    MAX_OPTIONS = 12
};

static bool choose_address(struct remote *remote, struct status *status)
{
    if (remote->http == NULL && remote->config_path != NULL) {
        return true;
    }
    struct address address;
    if (!address_parse(remote->http != NULL ? remote->http : DEFAULT_HTTP_ADDRESS, &address,
                       status)) {
        return false;
    }
    remote->address = address_format(&address, &remote->config.arena);
    return true;
}

bool remote_configure(struct remote *remote, char **arguments, const struct command_option *own,
                      size_t own_count, struct status *status)
{
    const struct command_option shared[] = {
        {"--http", .value = &remote->http},
        {"--config", .value = &remote->config_path},
        {"--json", .flag = &remote->as_json},
        {"--token-file", .value = &remote->client.token_file},
        {"--ca", .value = &remote->client.authority},
    };
    struct command_option table[MAX_OPTIONS];
    size_t count = COUNT_OF(shared) + own_count;
    ASSERT(count <= MAX_OPTIONS);
    for (size_t index = 0; index < count; index++) {
        table[index] = index < own_count ? own[index] : shared[index - own_count];
    }
    return subcommand_parse(arguments, table, count, status) &&
           (remote->config_path == NULL ||
            config_load(remote->config_path, &remote->config, status)) &&
           choose_address(remote, status) &&
           console_client_init(&remote->client, &remote->config, status);
}

void remote_close(struct remote *remote)
{
    console_client_close(&remote->client);
    buffer_free(&remote->answer);
    config_free(&remote->config);
}

const char *remote_candidate(const struct remote *remote, size_t index)
{
    if (remote->address != NULL) {
        return index == 0 ? remote->address : NULL;
    }
    return index < remote->config.node_count ? remote->config.nodes[index].http : NULL;
}

bool remote_get_status(struct remote *remote, json_t **page_out, struct status *status)
{
    const char *address = NULL;
    for (size_t index = 0; (address = remote_candidate(remote, index)) != NULL; index++) {
        if (console_client_get_status(&remote->client, address, page_out, status)) {
            return true;
        }
        if (status->code == STATUS_PERMISSION_DENIED) {
            return false;
        }
    }
    status_add_context(status, "no node answered");
    return false;
}

static bool is_named(const char *name, const char *wanted)
{
    return wanted != NULL && strcmp(name, wanted) == 0;
}

bool remote_connect(struct remote *remote, const char *other_than_node,
                    const char *other_than_cluster, struct status *status)
{
    struct status cause;
    status_set(&cause, STATUS_UNAVAILABLE, "%s lists no other", remote->config_path);
    for (size_t index = 0; remote->address == NULL && index < remote->config.node_count; index++) {
        const struct node_config *node = &remote->config.nodes[index];
        if (!is_named(node->name, other_than_node) &&
            !is_named(node->cluster, other_than_cluster) &&
            console_client_check(&remote->client, node->http, "/readyz", &cause)) {
            remote->address = node->http;
        }
    }
    return remote->address != NULL ||
           FAIL(status, STATUS_UNAVAILABLE, "no node is ready to take the command: %s",
                cause.message);
}

bool remote_reject_answer(const struct remote *remote, struct status *status)
{
    return FAIL(status, STATUS_FAILED_PRECONDITION,
                "%s gave an answer that this version of Rowboat does not understand",
                remote->address);
}

/* A node quotes what its users wrote, so only a broken one sends control characters. */
static bool take_failure(enum status_code code, struct bytes message, struct status *status)
{
    status_set(status, code, "%.*s", (int)message.size, (const char *)message.data);
    for (char *letter = status->message; *letter != '\0'; letter++) {
        if (*letter < ' ' || *letter > '~') {
            *letter = '?';
        }
    }
    return false;
}

static bool read_answer(const struct remote *remote, struct bytes *result, struct status *status)
{
    struct reader reader = reader_of(buffer_bytes(&remote->answer));
    uint8_t version = reader_byte(&reader);
    enum status_code code = (enum status_code)reader_bounded(&reader, STATUS_UNAUTHENTICATED);
    if (reader.failed || version != ADMIN_FORMAT_VERSION) {
        return remote_reject_answer(remote, status);
    }
    *result = reader.rest;
    return code == STATUS_OK || take_failure(code, reader.rest, status);
}

bool remote_call(struct remote *remote, enum admin_call call, struct buffer *arguments,
                 struct bytes *result, struct status *status)
{
    struct buffer body = {0};
    buffer_put_byte(&body, ADMIN_FORMAT_VERSION);
    buffer_put_varint(&body, call);
    if (arguments != NULL) {
        buffer_append(&body, buffer_bytes(arguments));
        buffer_free(arguments);
    }
    remote->answer.size = 0;
    bool posted = console_client_post(&remote->client, remote->address, ADMIN_PATH,
                                      buffer_bytes(&body), &remote->answer, status);
    buffer_free(&body);
    return posted && read_answer(remote, result, status);
}

bool remote_call_on(struct remote *remote, enum admin_call call, const char *name,
                    struct status *status)
{
    struct buffer arguments = {0};
    buffer_put_bytes(&arguments, bytes_of_string(name));
    struct bytes ignored;
    return remote_call(remote, call, &arguments, &ignored, status);
}

bool remote_describe(struct remote *remote, struct description *description, struct status *status)
{
    struct bytes result;
    if (!remote_call(remote, ADMIN_DESCRIBE, NULL, &result, status)) {
        return false;
    }
    struct reader reader = reader_of(arena_copy(&description->arena, result));
    description->time = (int64_t)reader_bounded(&reader, INT64_MAX);
    bool sound =
        topology_decode(reader_bytes(&reader), &description->arena, &description->topology);
    for (size_t capacity = 0; reader_has_more(&reader);) {
        description->tables = memory_grow(description->tables, &capacity,
                                          description->table_count + 1, sizeof(struct table_entry));
        struct table_entry *table = &description->tables[description->table_count++];
        table->name = reader_bytes(&reader);
        table->id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
        table->owner_cluster_id = (uint32_t)reader_bounded(&reader, UINT32_MAX);
    }
    return (sound && !reader.failed) || remote_reject_answer(remote, status);
}

void description_free(struct description *description)
{
    arena_free(&description->arena);
    free(description->tables);
}
