/* dialogue.h: what an operator's command says and asks. Results go to standard output; questions
 * and progress go to standard error. */
#ifndef ROWBOAT_CLI_DIALOGUE_H
#define ROWBOAT_CLI_DIALOGUE_H

#include <jansson.h>

#include "base/arena.h"
#include "base/status.h"

/* Takes over the object, and gives it a version if it has none. */
void dialogue_print_json(json_t *object);

/* Prints the facts, which it takes over, or else the sentence. */
PRINTF_LIKE(3) void dialogue_conclude(bool as_json, json_t *facts, const char *format, ...);

struct text_column {
    const char *heading;
    const char *key;
};

/* Prints an array of objects, which it takes over: as JSON under `name`, or else as a table. */
void dialogue_list(bool as_json, const char *name, json_t *rows, const struct text_column *columns,
                   size_t column_count);

/* Shows the warning, and has the operator type `name`. Fails if there is no terminal to ask. */
bool dialogue_confirm(const char *warning, const char *name, struct status *status);

/* Zero all but the label. Work that ends within a second shows nothing. */
struct progress_line {
    const char *label;
    int64_t due_second;
    bool is_open; /* On a terminal, where each report overwrites the last. */
};

PRINTF_LIKE(2) void progress_line_show(struct progress_line *line, const char *format, ...);
void progress_line_show_size(struct progress_line *line, uint64_t done_size, uint64_t total_size);
void progress_line_end(struct progress_line *line);

#endif
