/* subcommand.h: what the subcommands share: their options, errors and exit codes. */
#ifndef ROWBOAT_CLI_SUBCOMMAND_H
#define ROWBOAT_CLI_SUBCOMMAND_H

#include "base/config.h"

#define DEFAULT_NODE_DATA "./rowboat-data"
#define DEFAULT_GRPC_ADDRESS "127.0.0.1:8086"
#define DEFAULT_HTTP_ADDRESS "127.0.0.1:8087"

/* For the user's mistakes, in a function that has a `status`. */
#define INVALID(...) FAIL(status, STATUS_INVALID_ARGUMENT, __VA_ARGS__)

enum exit_code {
    EXIT_CODE_OK = 0,
    EXIT_CODE_FAILED = 1,
    EXIT_CODE_USAGE = 2,     /* A wrong command line or configuration, which a retry cannot mend. */
    EXIT_CODE_DEGRADED = 3,  /* A node is down, or a cluster has no leader. */
    EXIT_CODE_DIFFERENT = 4, /* `verify` found rows that differ. */
};

struct subcommand {
    const char *name;
    const char *summary;
    const char *help;
    /* `arguments` follows the subcommand's name and ends with NULL. */
    enum exit_code (*run)(char **arguments);
};

extern const struct subcommand SERVE_SUBCOMMAND;
extern const struct subcommand DEV_SUBCOMMAND;
extern const struct subcommand STATUS_SUBCOMMAND;
extern const struct subcommand MEMBER_SUBCOMMAND;
extern const struct subcommand CLUSTER_SUBCOMMAND;
extern const struct subcommand VERIFY_SUBCOMMAND;
extern const struct subcommand BACKUP_SUBCOMMAND;
extern const struct subcommand RESTORE_SUBCOMMAND;
extern const struct subcommand CERTS_SUBCOMMAND;
extern const struct subcommand PRINCIPAL_SUBCOMMAND;

/* Has either a value or a flag, which starts as NULL or false. */
struct command_option {
    const char *name; /* With its dashes. */
    const char **value;
    bool *flag;
};

/* Accepts `--name VALUE` and `--name=VALUE`, with each option at most once and spelled in full. */
bool subcommand_parse(char **arguments, const struct command_option *options, size_t option_count,
                      struct status *status);

/* Reads an option's value, from 1 to `limit`. Leaves the number alone if `text` is NULL. */
bool subcommand_parse_number(const char *name, const char *text, int limit, size_t *number,
                             struct status *status);

/* Loads the value of --config, which must have been given, and must have [security]. */
bool subcommand_load_secure_config(const char *path, struct config *config, struct status *status);

/* Finds the value of --node in the configuration that was loaded from `path`. */
bool subcommand_find_node(const struct config *config, const char *path, const char *name,
                          const struct node_config **node_out, struct status *status);

/* The values of the options that say which node is meant: one by itself, or one of a file. */
struct node_choice {
    const char *data;
    const char *listen;
    const char *http;
    const char *config;
    const char *node;
};

/* Fills a zeroed config, which borrows from the choice. */
bool subcommand_choose_node(const struct node_choice *choice, struct config *config,
                            const struct node_config **node_out, struct status *status);

/* Prints the error and returns its exit code: INVALID_ARGUMENT is the user's mistake. */
enum exit_code subcommand_fail(const struct status *status);

#endif
