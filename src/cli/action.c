#include "cli/action.h"

static bool read_operands(const struct action *action, struct order *order, struct status *status)
{
    for (size_t index = 0; index < action->operand_count; index++) {
        if (order->operands[index] == NULL || order->operands[index][0] == '-') {
            return INVALID("%s must follow `%s`; see --help", action->operands, action->name);
        }
    }
    return true;
}

static bool read_options(const struct action *action, struct order *order, struct status *status)
{
    struct remote *remote = &order->remote;
    const char *node = NULL;
    struct command_option own[2];
    size_t count = 0;
    if (action->is_local) {
        own[count++] = (struct command_option){"--node", .value = &node};
    }
    if (action->flag != NULL) {
        own[count++] = (struct command_option){action->flag, .flag = &order->flag};
    }
    if (!remote_configure(remote, &order->operands[action->operand_count], own, count, status)) {
        return false;
    }
    if (action->is_local && (remote->config_path == NULL || node == NULL)) {
        return INVALID("`%s` needs --config and --node; see --help", action->name);
    }
    return !action->is_local ||
           subcommand_find_node(&remote->config, remote->config_path, node, &order->local, status);
}

static bool read_name(const struct action *action, struct order *order, struct status *status)
{
    return !action->takes_name || config_parse_name(order->operands[action->operand_count - 1],
                                                    &order->arena, &order->name, status);
}

enum exit_code action_run(const struct action *action, char **arguments)
{
    struct order order = {.operands = arguments};
    struct status status;
    bool done = read_operands(action, &order, &status) && read_options(action, &order, &status) &&
                read_name(action, &order, &status) && action->run(&order, &status);
    arena_free(&order.arena);
    remote_close(&order.remote);
    return done ? EXIT_CODE_OK : subcommand_fail(&status);
}

enum exit_code action_dispatch(const struct action *actions, size_t action_count, char **arguments)
{
    for (size_t index = 0; arguments[0] != NULL && index < action_count; index++) {
        if (strcmp(arguments[0], actions[index].name) == 0) {
            return action_run(&actions[index], &arguments[1]);
        }
    }
    fputs("rowboat: say one of", stderr);
    for (size_t index = 0; index < action_count; index++) {
        fprintf(stderr, "%s %s", index == 0 ? "" : ",", actions[index].name);
    }
    fputs("; see --help\n", stderr);
    return EXIT_CODE_USAGE;
}
