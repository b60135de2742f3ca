/* principal.c: `rowboat principal` edits the credentials file. */
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "api/auth/credentials_file.h"
#include "base/config.h"
#include "base/private_file.h"
#include "cli/principal_keys.h"
#include "cli/subcommand.h"
#include "cli/text_table.h"

#define TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

enum {
    MAX_GRANTS = 256,
    MAX_DAYS = 36500,
};

static const char HELP[] =
    "Usage: rowboat principal add NAME --config FILE --output FILE ROLE... [--kind KIND]\n"
    "                             [--expires WHEN]\n"
    "       rowboat principal remove NAME --config FILE\n"
    "       rowboat principal list --config FILE [--json]\n"
    "\n"
    "Edits the credentials file that the configuration's [security] section names. Copy that file\n"
    "to every node afterwards; a running node notices within a second.\n"
    "\n"
    "  --output FILE          a new file for the secret, which cannot be shown again\n"
    "  --kind KIND            token (default) or service-account for Bigtable clients, token for\n"
    "                         operators, access-key for Tablestore SDKs\n"
    "  --expires WHEN         such as 90d or 2030-01-31T00:00:00Z (default never)\n"
    "\n"
    "Each role includes those above it:\n"
    "  --monitor              see the deployment's status and metrics\n"
    "  --reader RESOURCE,...  read rows and schemas\n"
    "  --writer RESOURCE,...  write rows\n"
    "  --admin RESOURCE,...   create, change and delete things\n"
    "\n"
    "A RESOURCE is `deployment`, or projects/P[/instances/I[/tables/T[/authorizedViews/V]]].\n"
    "Tablestore's instances are in projects/tablestore.\n";

struct editor {
    struct config config;
    struct credentials_file file;
    int lock; /* On the file's folder, so that two commands cannot lose each other's change. */
};

struct addition {
    const char *config;
    const char *output;
    const char *kind;
    const char *expires;
    const char *resources[ROLE_ADMIN + 1];
    bool monitor;
};

static bool open_editor(struct editor *editor, const char *config_path, struct status *status)
{
    if (!subcommand_load_secure_config(config_path, &editor->config, status)) {
        return false;
    }
    const char *path = editor->config.credentials;
    const char *folder = dirname(arena_format(&editor->config.arena, "%s", path));
    editor->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (editor->lock < 0 || flock(editor->lock, LOCK_EX) != 0) {
        return FAIL(status, STATUS_INTERNAL, "cannot lock %s: %m", folder);
    }
    return access(path, F_OK) != 0 || credentials_file_load(&editor->file, path, status);
}

static void close_editor(struct editor *editor)
{
    if (editor->lock >= 0) {
        close(editor->lock);
    }
    credentials_file_free(&editor->file);
    config_free(&editor->config);
}

static bool parse_expiry(const char *text, int64_t *expiry_out, struct status *status)
{
    if (text == NULL) {
        *expiry_out = INT64_MAX;
        return true;
    }
    char *unit = NULL;
    long days = strtol(text, &unit, 10);
    if (strcmp(unit, "d") == 0 && days > 0 && days <= MAX_DAYS) {
        *expiry_out = time(NULL) * SECOND + days * DAY;
        return true;
    }
    struct tm fields = {0};
    const char *rest = strptime(text, TIME_FORMAT, &fields);
    *expiry_out = timegm(&fields) * SECOND;
    return (rest != NULL && *rest == '\0') ||
           INVALID("--expires takes days, such as 90d, or a time such as 2030-01-31T00:00:00Z");
}

static bool parse_grants(const struct addition *addition, struct arena *arena,
                         struct principal *principal, struct status *status)
{
    struct grant *grants = ARENA_ARRAY(arena, struct grant, MAX_GRANTS);
    principal->grants = grants;
    if (addition->monitor) {
        grants[principal->grant_count++].role = ROLE_MONITOR;
    }
    for (enum role role = ROLE_READER; role <= ROLE_ADMIN; role++) {
        const char *list = addition->resources[role];
        char *rest = list == NULL ? NULL : arena_format(arena, "%s", list);
        while (rest != NULL) {
            if (principal->grant_count == MAX_GRANTS) {
                return INVALID("a principal takes at most %d resources", MAX_GRANTS);
            }
            struct grant *grant = &grants[principal->grant_count++];
            if (!grant_parse(role_name(role), strsep(&rest, ","), grant, status)) {
                return false;
            }
        }
    }
    return principal->grant_count > 0 ||
           INVALID("give a role: --monitor, --reader, --writer or --admin");
}

static bool parse_addition(char **arguments, struct addition *addition, struct status *status)
{
    const struct command_option table[] = {
        {"--config", .value = &addition->config},
        {"--output", .value = &addition->output},
        {"--kind", .value = &addition->kind},
        {"--expires", .value = &addition->expires},
        {"--monitor", .flag = &addition->monitor},
        {"--reader", .value = &addition->resources[ROLE_READER]},
        {"--writer", .value = &addition->resources[ROLE_WRITER]},
        {"--admin", .value = &addition->resources[ROLE_ADMIN]},
    };
    return subcommand_parse(arguments, table, COUNT_OF(table), status) &&
           (addition->output != NULL || INVALID("give --output, a new file for the secret"));
}

/* The secret is saved first: one that nobody accepts is harmless. */
static bool issue(struct editor *editor, struct principal *principal, const char *output,
                  struct status *status)
{
    const char *secret =
        principal_keys_issue(principal, editor->config.nodes[0].http, &editor->file.arena);
    if (!credentials_file_add(&editor->file, principal, status) ||
        !private_file_create(output, bytes_of_string(secret), status) ||
        !credentials_file_save(&editor->file, editor->config.credentials, status)) {
        return false;
    }
    printf("Added %s to %s, and wrote its secret to %s\n", principal->name,
           editor->config.credentials, output);
    return true;
}

static bool add(struct editor *editor, const char *name, char **arguments, struct status *status)
{
    struct addition addition = {0};
    struct principal principal = {.name = name, .key_kind = KEY_TOKEN};
    return parse_addition(arguments, &addition, status) &&
           (addition.kind == NULL || key_kind_parse(addition.kind, &principal.key_kind, status)) &&
           parse_expiry(addition.expires, &principal.expiry, status) &&
           parse_grants(&addition, &editor->file.arena, &principal, status) &&
           open_editor(editor, addition.config, status) &&
           issue(editor, &principal, addition.output, status);
}

static bool remove_one(struct editor *editor, const char *name, char **arguments,
                       struct status *status)
{
    const char *path = NULL;
    const struct command_option option = {"--config", .value = &path};
    if (!subcommand_parse(arguments, &option, 1, status) || !open_editor(editor, path, status) ||
        !credentials_file_remove(&editor->file, name, status) ||
        !credentials_file_save(&editor->file, editor->config.credentials, status)) {
        return false;
    }
    printf("Removed %s from %s\n", name, editor->config.credentials);
    return true;
}

static const char *format_expiry(int64_t expiry, struct arena *arena)
{
    char text[32] = "never";
    time_t seconds = expiry / SECOND;
    struct tm fields;
    if (expiry != INT64_MAX) {
        strftime(text, sizeof text, TIME_FORMAT, gmtime_r(&seconds, &fields));
    }
    return arena_format(arena, "%s", text);
}

static void add_grants(struct text_table *table, const struct principal *principal)
{
    const char *expires = format_expiry(principal->expiry, &table->arena);
    for (size_t index = 0; index < principal->grant_count; index++) {
        const struct grant *grant = &principal->grants[index];
        struct bytes resource = arena_copy(&table->arena, grant_resource_name(grant));
        text_table_add(table, principal->name);
        text_table_add(table, key_kind_name(principal->key_kind));
        text_table_add(table, expires);
        text_table_add(table, role_name(grant->role));
        text_table_add(table, (const char *)resource.data);
    }
}

static void print_table(const struct credentials_file *file)
{
    static const char *const HEADINGS[] = {"NAME", "KIND", "EXPIRES", "ROLE", "RESOURCE"};
    struct text_table table = text_table_start(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < file->count; index++) {
        add_grants(&table, &file->principals[index]);
    }
    text_table_print_and_free(&table, stdout);
}

static bool list(struct editor *editor, char **arguments, struct status *status)
{
    const char *path = NULL;
    bool as_json = false;
    const struct command_option table[] = {{"--config", .value = &path},
                                           {"--json", .flag = &as_json}};
    if (!subcommand_parse(arguments, table, COUNT_OF(table), status) ||
        !open_editor(editor, path, status)) {
        return false;
    }
    if (as_json) {
        char *text = credentials_file_describe(&editor->file);
        puts(text);
        free(text);
    } else {
        print_table(&editor->file);
    }
    return true;
}

static bool dispatch(struct editor *editor, char **arguments, struct status *status)
{
    const char *action = arguments[0] != NULL ? arguments[0] : "";
    if (strcmp(action, "list") == 0) {
        return list(editor, &arguments[1], status);
    }
    bool adds = strcmp(action, "add") == 0;
    if (!adds && strcmp(action, "remove") != 0) {
        return INVALID("say add, remove or list; see --help");
    }
    const char *name = arguments[1];
    if (name == NULL || name[0] == '-') {
        return INVALID("the principal's name must follow `%s`", action);
    }
    return adds ? add(editor, name, &arguments[2], status)
                : remove_one(editor, name, &arguments[2], status);
}

static enum exit_code run_principal(char **arguments)
{
    struct editor editor = {.lock = -1};
    struct status status;
    bool done = dispatch(&editor, arguments, &status);
    close_editor(&editor);
    return done ? EXIT_CODE_OK : subcommand_fail(&status);
}

const struct subcommand PRINCIPAL_SUBCOMMAND = {
    "principal",
    "issue and withdraw credentials",
    HELP,
    run_principal,
};
