/* main.c: picks the subcommand. */
#include <stdio.h>

#include "base/bytes.h"
#include "cli/subcommand.h"

static const struct subcommand *const SUBCOMMANDS[] = {
    &SERVE_SUBCOMMAND,   &DEV_SUBCOMMAND,       &STATUS_SUBCOMMAND, &MEMBER_SUBCOMMAND,
    &CLUSTER_SUBCOMMAND, &VERIFY_SUBCOMMAND,    &BACKUP_SUBCOMMAND, &RESTORE_SUBCOMMAND,
    &CERTS_SUBCOMMAND,   &PRINCIPAL_SUBCOMMAND,
};

static void print_help(FILE *stream)
{
    fputs("Usage: rowboat COMMAND [OPTION...]\n"
          "\n"
          "Rowboat is a replicated wide-column store for Bigtable and Tablestore clients.\n"
          "\n"
          "Commands:\n",
          stream);
    for (size_t index = 0; index < COUNT_OF(SUBCOMMANDS); index++) {
        fprintf(stream, "  %-10s %s\n", SUBCOMMANDS[index]->name, SUBCOMMANDS[index]->summary);
    }
    fputs("\n"
          "`rowboat COMMAND --help` describes a command. `rowboat --version` gives the version.\n"
          "The exit code is 0 for success, 1 for a failure, and 2 for a wrong command line or\n"
          "configuration.\n",
          stream);
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments != NULL; arguments++) {
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0) {
            return true;
        }
    }
    return false;
}

static enum exit_code run_subcommand(const struct subcommand *subcommand, char **arguments)
{
    if (asks_for_help(arguments)) {
        fputs(subcommand->help, stdout);
        return EXIT_CODE_OK;
    }
    return subcommand->run(arguments);
}

static enum exit_code run_command_line(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_CODE_USAGE;
    }
    for (size_t index = 0; index < COUNT_OF(SUBCOMMANDS); index++) {
        if (strcmp(argv[1], SUBCOMMANDS[index]->name) == 0) {
            return run_subcommand(SUBCOMMANDS[index], &argv[2]);
        }
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("rowboat " PACKAGE_VERSION);
        return EXIT_CODE_OK;
    }
    if (strcmp(argv[1], "help") == 0 || asks_for_help(&argv[1])) {
        print_help(stdout);
        return EXIT_CODE_OK;
    }
    fprintf(stderr, "rowboat: unknown command \"%s\"; see --help\n",
            bytes_quote(bytes_of_string(argv[1])).text);
    return EXIT_CODE_USAGE;
}

int main(int argc, char **argv)
{
    enum exit_code code = run_command_line(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fputs("rowboat: the output could not be written\n", stderr);
        return EXIT_CODE_FAILED;
    }
    return (int)code;
}
