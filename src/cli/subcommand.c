#include "cli/subcommand.h"

#include <bsd/stdlib.h>
#include <stdio.h>

#include "base/address.h"
#include "base/bytes.h"

static const struct command_option *find_option(const struct command_option *options,
                                                size_t option_count, struct bytes name)
{
    for (size_t index = 0; index < option_count; index++) {
        if (bytes_equal(bytes_of_string(options[index].name), name)) {
            return &options[index];
        }
    }
    return NULL;
}

static bool set_option(const struct command_option *option, const char *value,
                       struct status *status)
{
    if (option->flag != NULL) {
        *option->flag = true;
        return value == NULL || INVALID("%s takes no value", option->name);
    }
    if (value == NULL || value[0] == '\0') {
        return INVALID("%s needs a value", option->name);
    }
    if (*option->value != NULL) {
        return INVALID("%s is given twice", option->name);
    }
    *option->value = value;
    return true;
}

/* getopt_long would take `--data --json` for a directory named "--json", and an abbreviation that
 * works today would break when an option is added. */
bool subcommand_parse(char **arguments, const struct command_option *options, size_t option_count,
                      struct status *status)
{
    while (*arguments != NULL) {
        const char *argument = *arguments++;
        struct bytes name = bytes_of(argument, strcspn(argument, "="));
        const struct command_option *option = find_option(options, option_count, name);
        if (option == NULL) {
            return INVALID("unknown option \"%s\"; see --help", bytes_quote(name).text);
        }
        const char *value = NULL;
        if (argument[name.size] == '=') {
            value = &argument[name.size + 1];
        } else if (option->value != NULL && *arguments != NULL && **arguments != '-') {
            value = *arguments++;
        }
        if (!set_option(option, value, status)) {
            return false;
        }
    }
    return true;
}

bool subcommand_parse_number(const char *name, const char *text, int limit, size_t *number,
                             struct status *status)
{
    const char *problem = NULL;
    if (text != NULL) {
        *number = (size_t)strtonum(text, 1, limit, &problem);
    }
    return problem == NULL || INVALID("%s must be a number from 1 to %d", name, limit);
}

bool subcommand_load_secure_config(const char *path, struct config *config, struct status *status)
{
    if (path == NULL) {
        return INVALID("give --config; see --help");
    }
    return config_load(path, config, status) &&
           (config->certificates != NULL ||
            INVALID("%s has no [security] section; `rowboat certs --help` shows one", path));
}

bool subcommand_find_node(const struct config *config, const char *path, const char *name,
                          const struct node_config **node_out, struct status *status)
{
    *node_out = config_find_node(config, name);
    return *node_out != NULL ||
           INVALID("%s has no [node %s] section", path, bytes_quote(bytes_of_string(name)).text);
}

static bool configure_alone(const struct node_choice *choice, struct config *config,
                            struct status *status)
{
    struct node_config *node = &config->nodes[config->node_count++];
    *node = (struct node_config){
        .name = "node-1",
        .cluster = "cluster-1",
        .grpc = choice->listen != NULL ? choice->listen : DEFAULT_GRPC_ADDRESS,
        .http = choice->http != NULL ? choice->http : DEFAULT_HTTP_ADDRESS,
        .data = choice->data != NULL ? choice->data : DEFAULT_NODE_DATA,
    };
    struct address address;
    return address_parse(node->grpc, &address, status) &&
           address_parse(node->http, &address, status);
}

bool subcommand_choose_node(const struct node_choice *choice, struct config *config,
                            const struct node_config **node_out, struct status *status)
{
    if (choice->config == NULL && choice->node == NULL) {
        *node_out = &config->nodes[0];
        return configure_alone(choice, config, status);
    }
    if (choice->config == NULL || choice->node == NULL) {
        return INVALID("--config and --node go together");
    }
    if (choice->data != NULL || choice->listen != NULL || choice->http != NULL) {
        return INVALID("with --config, the file sets what --data, --listen and --http would");
    }
    return config_load(choice->config, config, status) &&
           subcommand_find_node(config, choice->config, choice->node, node_out, status);
}

enum exit_code subcommand_fail(const struct status *status)
{
    fprintf(stderr, "rowboat: %s\n", status->message);
    return status->code == STATUS_INVALID_ARGUMENT ? EXIT_CODE_USAGE : EXIT_CODE_FAILED;
}
