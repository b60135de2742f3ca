/* certs.c: `rowboat certs` makes a deployment's authority and its nodes' certificates. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/config.h"
#include "cli/certs_signing.h"
#include "cli/subcommand.h"

enum {
    DEFAULT_DAYS = 730,
    MAX_DAYS = 3650,
    MAX_HOSTS = 32,
};

static const char HELP[] =
    "Usage: rowboat certs --config FILE [--node NAME] [--hosts HOST,...] [--days N]\n"
    "\n"
    "Makes a certificate authority, unless there is one, and a key and a certificate for each\n"
    "node that lacks them. FILE must say where they go:\n"
    "\n"
    "  [security]\n"
    "  certificates = certs\n"
    "  credentials = credentials.json\n"
    "\n"
    "  --config FILE     the deployment's configuration\n"
    "  --node NAME       only this node's, in place of any that it has. Without --hosts, the\n"
    "                    new certificate keeps the hosts of the old\n"
    "  --hosts HOST,...  more names or addresses by which clients dial, such as a load\n"
    "                    balancer's. For a node that FILE does not list, all of them\n"
    "  --days N          how long the nodes' certificates last (default 730)\n"
    "\n"
    "Each machine needs ca.crt, NAME.crt and NAME.key, and the credentials that `rowboat\n"
    "principal add` writes. Clients need ca.crt. Keep ca.key away from both.\n";

struct host_list {
    const char *hosts[MAX_HOSTS];
    size_t count;
};

struct order {
    struct config config;
    const char *node;
    struct host_list extra_hosts;
    size_t days;
    struct certified_key authority;
};

static bool add_host_of(struct host_list *list, const char *text, struct arena *arena,
                        struct status *status)
{
    struct address address;
    if (!address_parse(text, &address, status)) {
        return false;
    }
    for (size_t index = 0; index < list->count; index++) {
        if (strcmp(list->hosts[index], address.host) == 0) {
            return true;
        }
    }
    if (list->count == MAX_HOSTS) {
        return INVALID("a certificate takes at most %d hosts", MAX_HOSTS);
    }
    list->hosts[list->count++] = arena_format(arena, "%s", address.host);
    return true;
}

static bool parse_hosts(struct order *order, const char *text, struct status *status)
{
    struct arena *arena = &order->config.arena;
    char *rest = text == NULL ? NULL : arena_format(arena, "%s", text);
    while (rest != NULL) {
        const char *host = strsep(&rest, ",");
        const char *address = arena_format(arena, strchr(host, ':') ? "[%s]:1" : "%s:1", host);
        if (!add_host_of(&order->extra_hosts, address, arena, status)) {
            return INVALID("--hosts takes up to %d names or addresses, with no ports; not \"%s\"",
                           MAX_HOSTS, bytes_quote(bytes_of_string(host)).text);
        }
    }
    return true;
}

/* A renewal must not lock out clients that dial by a name given only the first time. */
static bool keep_hosts(struct order *order, struct status *status)
{
    struct arena *arena = &order->config.arena;
    const char *path = config_key_paths(&order->config, order->node, arena).certificate;
    return parse_hosts(order, certificate_file_hosts(path, arena), status);
}

static bool parse_node(struct order *order, const char *text, struct status *status)
{
    if (text == NULL) {
        return true;
    }
    if (!config_parse_name(text, &order->config.arena, &order->node, status)) {
        return false;
    }
    if (strcmp(order->node, AUTHORITY_NAME) == 0) {
        return INVALID("the name " AUTHORITY_NAME " is the authority's");
    }
    if (order->extra_hosts.count == 0 && !keep_hosts(order, status)) {
        return false;
    }
    return config_find_node(&order->config, order->node) != NULL || order->extra_hosts.count > 0 ||
           INVALID("the configuration does not list %s, so give its --hosts", order->node);
}

static bool take_order(char **arguments, struct order *order, struct status *status)
{
    const char *path = NULL;
    const char *node = NULL;
    const char *hosts = NULL;
    const char *days = NULL;
    const struct command_option table[] = {
        {"--config", .value = &path},
        {"--node", .value = &node},
        {"--hosts", .value = &hosts},
        {"--days", .value = &days},
    };
    return subcommand_parse(arguments, table, COUNT_OF(table), status) &&
           subcommand_load_secure_config(path, &order->config, status) &&
           parse_hosts(order, hosts, status) &&
           subcommand_parse_number("--days", days, MAX_DAYS, &order->days, status) &&
           parse_node(order, node, status);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool save(const struct certified_key *pair, struct key_paths paths, struct status *status)
{
    if (!certified_key_save(pair, paths.certificate, paths.key, status)) {
        return false;
    }
    printf("Wrote %s and %s\n", paths.certificate, paths.key);
    return true;
}

static bool prepare_authority(struct order *order, struct status *status)
{
    struct config *config = &order->config;
    struct key_paths paths = config_key_paths(config, AUTHORITY_NAME, &config->arena);
    if (exists(paths.certificate) || exists(paths.key)) {
        return certified_key_load(&order->authority, paths.certificate, paths.key, status);
    }
    if (mkdir(config->certificates, S_IRWXU) != 0 && errno != EEXIST) {
        return FAIL(status, STATUS_INTERNAL, "cannot create %s: %m", config->certificates);
    }
    order->authority = certified_key_for_authority();
    return save(&order->authority, paths, status);
}

static bool issue(struct order *order, const char *name, struct status *status)
{
    struct arena *arena = &order->config.arena;
    struct host_list list = order->extra_hosts;
    const struct node_config *node = config_find_node(&order->config, name);
    if (node != NULL && !(add_host_of(&list, node->grpc, arena, status) &&
                          add_host_of(&list, node->http, arena, status))) {
        return false;
    }
    struct certified_key pair =
        certified_key_for_node(&order->authority, name, list.hosts, list.count, (int)order->days);
    bool saved = save(&pair, config_key_paths(&order->config, name, arena), status);
    certified_key_free(&pair);
    return saved;
}

static bool issue_missing(struct order *order, struct status *status)
{
    struct config *config = &order->config;
    for (size_t index = 0; index < config->node_count; index++) {
        const char *name = config->nodes[index].name;
        const char *path = config_key_paths(config, name, &config->arena).certificate;
        if (exists(path)) {
            printf("Kept %s; --node %s would replace it\n", path, name);
        } else if (!issue(order, name, status)) {
            return false;
        }
    }
    return true;
}

static enum exit_code run_certs(char **arguments)
{
    struct order order = {.days = DEFAULT_DAYS};
    struct status status;
    bool done =
        take_order(arguments, &order, &status) && prepare_authority(&order, &status) &&
        (order.node != NULL ? issue(&order, order.node, &status) : issue_missing(&order, &status));
    certified_key_free(&order.authority);
    config_free(&order.config);
    return done ? EXIT_CODE_OK : subcommand_fail(&status);
}

const struct subcommand CERTS_SUBCOMMAND = {
    "certs",
    "make the certificates that a deployment needs beyond loopback",
    HELP,
    run_certs,
};
