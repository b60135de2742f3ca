/* action.h: a subcommand with several actions, such as `member add` and `member list`. */
#ifndef ROWBOAT_CLI_ACTION_H
#define ROWBOAT_CLI_ACTION_H

#include "cli/remote.h"

/* An action's command line, once read. */
struct order {
    struct remote remote;
    char **operands;
    const char *name;                /* The last operand, as the name of a node or a cluster. */
    const struct node_config *local; /* The node of --node. */
    bool flag;
};

struct action {
    const char *name;
    const char *operands; /* For a message: "NAME". */
    size_t operand_count;
    bool is_local;    /* It works on a data directory, so it needs --config and --node. */
    const char *flag; /* The one that it takes, if any. */
    bool (*run)(struct order *order, struct status *status);
};

enum exit_code action_dispatch(const struct action *actions, size_t action_count, char **arguments);

#endif
