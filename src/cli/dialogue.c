#include "cli/dialogue.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/text_table.h"

#define ERASE_LINE "\r\033[K"

enum {
    OUTPUT_VERSION = 1,
    SECONDS_BETWEEN_LOGGED_LINES = 10,
};

void dialogue_print_json(json_t *object)
{
    json_t *versioned = json_pack("{s:i}", "version", OUTPUT_VERSION);
    json_object_update_new(versioned, object);
    json_dumpf(versioned, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(versioned);
}

void dialogue_conclude(bool as_json, json_t *facts, const char *format, ...)
{
    if (as_json) {
        dialogue_print_json(facts);
        return;
    }
    json_decref(facts);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void dialogue_list(bool as_json, const char *name, json_t *rows, const struct text_column *columns,
                   size_t column_count)
{
    if (as_json) {
        dialogue_print_json(json_pack("{s:o}", name, rows));
        return;
    }
    struct text_table table = {.column_count = column_count};
    for (size_t column = 0; column < column_count; column++) {
        text_table_add(&table, columns[column].heading);
    }
    for (size_t index = 0; index < json_array_size(rows); index++) {
        for (size_t column = 0; column < column_count; column++) {
            text_table_add_field(&table, json_array_get(rows, index), columns[column].key);
        }
    }
    text_table_print_and_free(&table, stdout);
    json_decref(rows);
}

bool dialogue_confirm(const char *warning, const char *name, struct status *status)
{
    if (!isatty(STDIN_FILENO)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "%s; to go ahead, give --yes", warning);
    }
    fprintf(stderr, "Warning: %s.\nTo go ahead, type %s: ", warning, name);
    char typed[128] = "";
    if (fgets(typed, sizeof typed, stdin) != NULL) {
        typed[strcspn(typed, "\n")] = '\0';
    }
    return strcmp(typed, name) == 0 ||
           FAIL(status, STATUS_CANCELLED, "not confirmed, so nothing has changed");
}

static bool is_due(struct progress_line *line, bool on_terminal)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (line->due_second == 0) {
        line->due_second = now.tv_sec + 2;
    }
    if (now.tv_sec < line->due_second) {
        return false;
    }
    line->due_second = now.tv_sec + (on_terminal ? 1 : SECONDS_BETWEEN_LOGGED_LINES);
    return true;
}

void progress_line_show(struct progress_line *line, const char *format, ...)
{
    bool on_terminal = isatty(STDERR_FILENO);
    if (!is_due(line, on_terminal)) {
        return;
    }
    line->is_open = on_terminal;
    fprintf(stderr, "%s%s: ", on_terminal ? ERASE_LINE : "", line->label);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (!on_terminal) {
        fputc('\n', stderr);
    }
}

void progress_line_show_size(struct progress_line *line, uint64_t done_size, uint64_t total_size)
{
    progress_line_show(line, "%" PRIu64 " of %" PRIu64 " MiB", done_size / MIB, total_size / MIB);
}

void progress_line_end(struct progress_line *line)
{
    if (line->is_open) {
        fputs(ERASE_LINE, stderr);
        line->is_open = false;
    }
}
