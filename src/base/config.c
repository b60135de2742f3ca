/* config.c: reads the configuration file, which docs/configuration.md describes.
 *
 * inih splits keys from values. It is fed a line at a time, because it reports neither line numbers
 * nor section headings to its handler, and would take an indented line for a continuation. */
#include "base/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <strings.h>

#include "base/address.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define UTF8_BOM "\xef\xbb\xbf"
#define QUOTE(string) bytes_quote(bytes_of_string(string)).text
#define INVALID(parser, ...) FAIL((parser)->status, STATUS_INVALID_ARGUMENT, __VA_ARGS__)

enum {
    MAX_NAME_LENGTH = 40,
    MAX_LINE_LENGTH = INI_MAX_LINE - 3, /* inih keeps room for "\r\n" and a NUL. */
    ADDRESSES_PER_NODE = 3,
};

struct used_address {
    struct address address;
    int line;
};

struct parser {
    const char *path;
    FILE *file;
    struct config *config;
    struct status *status;
    bool failed;
    bool awaits_handler; /* inih was given a line and has not yet called it a key and a value. */
    int line;            /* The one that an error is about; 0 for the whole file. */
    int heading_lines[MAX_NODES];
    int security_line; /* Of its heading; 0 if there is none. */
    bool in_security;
    struct used_address addresses[MAX_NODES * ADDRESSES_PER_NODE];
    size_t address_count;
};

static bool is_blank(char character)
{
    return character != '\0' && strchr(BLANKS, character) != NULL;
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && is_blank(text[length - 1])) {
        text[--length] = '\0';
    }
    return text + strspn(text, BLANKS);
}

/* Text that is copied from a web page brings these, and an editor shows them as spaces. */
static void replace_no_break_spaces(char *line)
{
    while ((line = strstr(line, NO_BREAK_SPACE)) != NULL) {
        memmove(line, line + 1, strlen(line));
        *line = ' ';
    }
}

static void cut_comment(char *line)
{
    for (char *cursor = line; *cursor != '\0'; cursor++) {
        if ((*cursor == '#' || *cursor == ';') && (cursor == line || is_blank(cursor[-1]))) {
            *cursor = '\0';
            return;
        }
    }
}

/* Names become directory names and parts of Bigtable resource names. */
bool config_parse_name(const char *text, struct arena *arena, const char **name_out,
                       struct status *status)
{
    char *name = arena_format(arena, "%s", text);
    size_t length = 0;
    for (; name[length] != '\0'; length++) {
        name[length] = (char)tolower((unsigned char)name[length]);
    }
    if (length > MAX_NAME_LENGTH || !isalnum((unsigned char)name[0]) ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != length) {
        return FAIL(status, STATUS_INVALID_ARGUMENT,
                    "bad name \"%s\": use up to %d letters, digits, '-', '_' and '.', starting "
                    "with a letter or a digit",
                    QUOTE(text), MAX_NAME_LENGTH);
    }
    *name_out = name;
    return true;
}

static bool parse_name(struct parser *parser, const char *text, const char **name_out)
{
    return config_parse_name(text, &parser->config->arena, name_out, parser->status);
}

static bool parse_address(struct parser *parser, const char *text, const char **address_out)
{
    struct used_address used = {.line = parser->line};
    if (!address_parse(text, &used.address, parser->status)) {
        return false;
    }
    for (size_t index = 0; index < parser->address_count; index++) {
        if (address_equal(&parser->addresses[index].address, &used.address)) {
            return INVALID(parser, "the address %s is already used on line %d", text,
                           parser->addresses[index].line);
        }
    }
    parser->addresses[parser->address_count++] = used;
    *address_out = address_format(&used.address, &parser->config->arena);
    return true;
}

static bool parse_path(struct parser *parser, const char *text, const char **path_out)
{
    if (text[0] == '~') {
        return INVALID(parser, "'~' is not expanded here; write the full path");
    }
    const char *slash = strrchr(parser->path, '/');
    int folder_length = text[0] == '/' || slash == NULL ? 0 : (int)(slash + 1 - parser->path);
    *path_out = arena_format(&parser->config->arena, "%.*s%s", folder_length, parser->path, text);
    return true;
}

static const struct setting {
    const char *key;
    size_t offset; /* Of a string in struct node_config. */
    bool (*parse)(struct parser *parser, const char *text, const char **value_out);
} SETTINGS[] = {
    {"cluster", offsetof(struct node_config, cluster), parse_name},
    {"grpc", offsetof(struct node_config, grpc), parse_address},
    {"http", offsetof(struct node_config, http), parse_address},
    {"peer", offsetof(struct node_config, peer), parse_address},
    {"data", offsetof(struct node_config, data), parse_path},
};

static const char **field_of(struct node_config *node, const struct setting *setting)
{
    return (const char **)(void *)((char *)node + setting->offset);
}

static const struct setting *find_setting(const char *key)
{
    for (size_t index = 0; index < COUNT_OF(SETTINGS); index++) {
        if (strcasecmp(SETTINGS[index].key, key) == 0) {
            return &SETTINGS[index];
        }
    }
    return NULL;
}

static bool check_value(struct parser *parser, const char *key, const char *value)
{
    if (value[0] == '\0') {
        return INVALID(parser, "\"%s\" has no value", key);
    }
    if (value[0] == '"' || value[0] == '\'') {
        return INVALID(parser, "write the value of \"%s\" without quotes", key);
    }
    return true;
}

static bool parse_security_setting(struct parser *parser, const char *key, const char *value)
{
    const char **field = &parser->config->certificates;
    if (strcasecmp(key, "credentials") == 0) {
        field = &parser->config->credentials;
    } else if (strcasecmp(key, "certificates") != 0) {
        return INVALID(parser, "unknown key \"%s\"; [security] takes certificates and credentials",
                       QUOTE(key));
    }
    if (*field != NULL) {
        return INVALID(parser, "\"%s\" is set twice", key);
    }
    return check_value(parser, key, value) && parse_path(parser, value, field);
}

static bool parse_setting(struct parser *parser, const char *key, const char *value)
{
    const struct setting *setting = find_setting(key);
    if (setting == NULL) {
        return INVALID(parser,
                       "unknown key \"%s\"; the keys are cluster, grpc, http, peer and data",
                       QUOTE(key));
    }
    if (parser->config->node_count == 0) {
        return INVALID(parser, "\"%s\" must follow a [node NAME] heading", setting->key);
    }
    struct node_config *node = &parser->config->nodes[parser->config->node_count - 1];
    if (*field_of(node, setting) != NULL) {
        return INVALID(parser, "\"%s\" is set twice for node %s", setting->key, node->name);
    }
    return check_value(parser, setting->key, value) &&
           setting->parse(parser, value, field_of(node, setting));
}

static bool add_node(struct parser *parser, const char *name)
{
    struct config *config = parser->config;
    const struct node_config *earlier = config_find_node(config, name);
    if (earlier != NULL) {
        return INVALID(parser, "node %s is already defined on line %d", name,
                       parser->heading_lines[earlier - config->nodes]);
    }
    if (config->node_count == MAX_NODES) {
        return INVALID(parser, "a deployment has at most %d nodes", MAX_NODES);
    }
    parser->heading_lines[config->node_count] = parser->line;
    config->nodes[config->node_count++].name = name;
    return true;
}

static bool parse_heading(struct parser *parser, char *line)
{
    char *last = line + strlen(line) - 1;
    if (*last != ']') {
        return INVALID(parser, "a heading must end with ']'");
    }
    *last = '\0';
    char *heading = trim(line + 1);
    parser->in_security = strcasecmp(heading, "security") == 0;
    if (parser->in_security) {
        parser->security_line = parser->line;
        return true;
    }
    size_t word_length = strlen("node");
    if (strncasecmp(heading, "node", word_length) != 0 || !is_blank(heading[word_length])) {
        return INVALID(parser, "unknown section [%s]; expected [node NAME] or [security]",
                       QUOTE(heading));
    }
    const char *name = NULL;
    return parse_name(parser, trim(heading + word_length), &name) && add_node(parser, name);
}

/* Gives '\n' for a line end of any kind: LF, CRLF or CR. */
static int read_character(FILE *file)
{
    int character = getc(file);
    if (character != '\r') {
        return character;
    }
    int next = getc(file);
    if (next != '\n') {
        ungetc(next, file);
    }
    return '\n';
}

/* Fills `line`, which has INI_MAX_LINE bytes. False at the end of the file, or on failure. */
static bool read_line(struct parser *parser, char *line)
{
    size_t length = 0;
    int character = read_character(parser->file);
    bool found = character != EOF;
    parser->line++;
    for (; character != EOF && character != '\n'; character = read_character(parser->file)) {
        if (character == '\0') {
            parser->failed = true;
            return INVALID(parser, "the file holds a NUL byte, as UTF-16 does; save it as UTF-8");
        }
        if (length == MAX_LINE_LENGTH) {
            parser->failed = true;
            return INVALID(parser, "the line is longer than %d bytes", MAX_LINE_LENGTH);
        }
        line[length++] = (char)character;
    }
    line[length] = '\0';
    return found;
}

/* inih's reader. Deals with headings, comments and empty lines, and passes on the rest. */
static char *next_setting_line(char *destination, int size, void *context)
{
    struct parser *parser = context;
    char line[INI_MAX_LINE] = "";
    while (!parser->failed && !parser->awaits_handler && read_line(parser, line)) {
        bool has_bom = bytes_starts_with(bytes_of_string(line), bytes_of_string(UTF8_BOM));
        char *text = line + (has_bom ? strlen(UTF8_BOM) : 0);
        replace_no_break_spaces(text);
        cut_comment(text);
        text = trim(text);
        if (text[0] == '[') {
            parser->failed = !parse_heading(parser, text);
        } else if (text[0] != '\0') {
            snprintf(destination, (size_t)size, "%s", text);
            parser->awaits_handler = true;
            return destination;
        }
    }
    return NULL;
}

static int handle_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct parser *parser = context;
    parser->awaits_handler = false;
    parser->failed = parser->in_security ? !parse_security_setting(parser, key, value)
                                         : !parse_setting(parser, key, value);
    return !parser->failed;
}

static bool parse_lines(struct parser *parser)
{
    ini_parse_stream(next_setting_line, parser, handle_setting, parser);
    if (ferror(parser->file)) {
        parser->line = 0;
        return INVALID(parser, "%s", strerror(errno));
    }
    if (parser->awaits_handler) {
        return INVALID(parser, "expected KEY = VALUE or [node NAME]");
    }
    return !parser->failed;
}

static bool complete_node(struct parser *parser, struct node_config *node)
{
    if (node->data == NULL && !parse_path(parser, node->name, &node->data)) {
        return false;
    }
    for (size_t index = 0; index < COUNT_OF(SETTINGS); index++) {
        if (*field_of(node, &SETTINGS[index]) == NULL) {
            return INVALID(parser, "node %s lacks the key \"%s\"", node->name, SETTINGS[index].key);
        }
    }
    return true;
}

static bool complete_nodes(struct parser *parser)
{
    if (parser->config->node_count == 0) {
        parser->line = 0;
        return INVALID(parser, "the file has no [node NAME] section");
    }
    for (size_t index = 0; index < parser->config->node_count; index++) {
        parser->line = parser->heading_lines[index];
        if (!complete_node(parser, &parser->config->nodes[index])) {
            return false;
        }
    }
    return true;
}

static bool check_clusters(struct parser *parser)
{
    const struct config *config = parser->config;
    size_t cluster_count = 0;
    for (size_t index = 0; index < config->node_count; index++) {
        if (!config_starts_cluster(config, index)) {
            continue;
        }
        parser->line = parser->heading_lines[index];
        const char *cluster = config->nodes[index].cluster;
        size_t size = config_cluster_size(config, cluster);
        if (!config_allows_cluster_size(size)) {
            return INVALID(parser, "cluster %s has %zu nodes; it must have 1, 3 or 5", cluster,
                           size);
        }
        if (++cluster_count > MAX_CLUSTERS) {
            return INVALID(parser, "a deployment has at most %d clusters", MAX_CLUSTERS);
        }
    }
    return true;
}

static bool check_security(struct parser *parser)
{
    const struct config *config = parser->config;
    parser->line = parser->security_line;
    if (parser->security_line == 0) {
        return true;
    }
    if (config->certificates == NULL || config->credentials == NULL) {
        return INVALID(parser, "[security] needs both \"certificates\" and \"credentials\"");
    }
    return config_find_node(config, AUTHORITY_NAME) == NULL ||
           INVALID(parser, "no node may be named " AUTHORITY_NAME ", as the authority's files are");
}

bool config_load(const char *path, struct config *config, struct status *status)
{
    struct parser parser = {.path = path, .config = config, .status = status};
    parser.file = fopen(path, "re");
    if (parser.file == NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s: %s", path, strerror(errno));
    }
    bool loaded = parse_lines(&parser) && complete_nodes(&parser) && check_clusters(&parser) &&
                  check_security(&parser);
    fclose(parser.file);
    if (loaded) {
        return true;
    }
    if (parser.line == 0) {
        status_add_context(status, "%s", path);
    } else {
        status_add_context(status, "%s:%d", path, parser.line);
    }
    config_free(config);
    return false;
}

void config_free(struct config *config)
{
    arena_free(&config->arena);
    *config = (struct config){0};
}

const struct node_config *config_find_node(const struct config *config, const char *name)
{
    for (size_t index = 0; index < config->node_count; index++) {
        if (strcasecmp(config->nodes[index].name, name) == 0) {
            return &config->nodes[index];
        }
    }
    return NULL;
}

struct key_paths config_key_paths(const struct config *config, const char *name,
                                  struct arena *arena)
{
    return (struct key_paths){
        .certificate = arena_format(arena, "%s/%s.crt", config->certificates, name),
        .key = arena_format(arena, "%s/%s.key", config->certificates, name),
    };
}

bool config_starts_cluster(const struct config *config, size_t node_index)
{
    for (size_t index = 0; index < node_index; index++) {
        if (strcmp(config->nodes[index].cluster, config->nodes[node_index].cluster) == 0) {
            return false;
        }
    }
    return true;
}

size_t config_cluster_size(const struct config *config, const char *cluster)
{
    size_t size = 0;
    for (size_t index = 0; index < config->node_count; index++) {
        size += strcmp(config->nodes[index].cluster, cluster) == 0;
    }
    return size;
}

bool config_allows_cluster_size(size_t node_count)
{
    return node_count == 1 || node_count == 3 || node_count == 5;
}
