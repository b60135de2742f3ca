/* remote.h: a running deployment, as an operator's command reaches it: through one of its nodes. */
#ifndef ROWBOAT_CLI_REMOTE_H
#define ROWBOAT_CLI_REMOTE_H

#include "api/console/admin.h"
#include "base/reader.h"
#include "cli/console_client.h"
#include "cli/subcommand.h"

#define REMOTE_HELP                                                                              \
    "  --http HOST:PORT   the HTTP port of the node to ask (default " DEFAULT_HTTP_ADDRESS ")\n" \
    "  --config FILE      without --http, ask the nodes of this file until one answers\n"        \
    "  --json             print JSON\n" CONSOLE_CLIENT_HELP

/* Starts zeroed. */
struct remote {
    const char *http; /* The options' values. */
    const char *config_path;
    bool as_json;
    struct config config; /* Empty without --config. */
    struct console_client client;
    const char *address;  /* Of the node that takes calls. */
    struct buffer answer; /* To the last call. */
};

/* Reads the options of REMOTE_HELP and the command's own, and loads what they name. */
bool remote_configure(struct remote *remote, char **arguments, const struct command_option *own,
                      size_t own_count, struct status *status);

void remote_close(struct remote *remote);

/* The HTTP address of --http, or else those of --config, one by one. NULL after the last. */
const char *remote_candidate(const struct remote *remote, size_t index);

/* From any node that answers. Release *page_out with json_decref(). */
bool remote_get_status(struct remote *remote, json_t **page_out, struct status *status);

/* Settles on the node of --http, or else the first of --config that is ready. Passes over the named
 * node and cluster, either of which may be NULL. */
bool remote_connect(struct remote *remote, const char *other_than_node,
                    const char *other_than_cluster, struct status *status);

/* Frees `arguments`, which may be NULL. The result lasts until the next call. */
bool remote_call(struct remote *remote, enum admin_call call, struct buffer *arguments,
                 struct bytes *result, struct status *status);

/* For a call whose only argument is a name, and whose result is of no use. */
bool remote_call_on(struct remote *remote, enum admin_call call, const char *name,
                    struct status *status);

/* For a result that cannot be decoded. Returns false. */
bool remote_reject_answer(const struct remote *remote, struct status *status);

struct table_entry {
    struct bytes name;
    uint32_t id;
    uint32_t owner_cluster_id;
};

struct description {
    struct arena arena;
    int64_t time;
    struct topology topology;
    struct table_entry *tables;
    size_t table_count;
};

/* Fills a zeroed description. Call description_free() in any case. */
bool remote_describe(struct remote *remote, struct description *description, struct status *status);
void description_free(struct description *description);

#endif
