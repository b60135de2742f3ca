/* action.h: reads the command line of an operator's action, such as `member add` or `backup`. */
#ifndef ROWBOAT_CLI_ACTION_H
#define ROWBOAT_CLI_ACTION_H

#include "cli/remote.h"

/* An action's command line, once read. */
struct order {
    struct remote remote;
    struct arena arena;
    char **operands;
    const char *name;                /* In lower case, if the action takes one. */
    const struct node_config *local; /* The node of --node. */
    bool flag;
};

struct action {
    const char *name;
    const char *operands; /* For a message: "NAME". */
    size_t operand_count;
    bool takes_name;  /* The last operand names a node or a cluster. */
    bool is_local;    /* It works on a data directory, so it needs --config and --node. */
    const char *flag; /* The one that it takes, if any. */
    bool (*run)(struct order *order, struct status *status);
};

enum exit_code action_run(const struct action *action, char **arguments);

/* Runs the action that the first argument names. */
enum exit_code action_dispatch(const struct action *actions, size_t action_count, char **arguments);

#endif
