/* text_table.h: columns of text, aligned for people. */
#ifndef ROWBOAT_CLI_TEXT_TABLE_H
#define ROWBOAT_CLI_TEXT_TABLE_H

#include <jansson.h>
#include <stdio.h>

#include "base/arena.h"

enum {
    TEXT_TABLE_MAX_COLUMNS = 8
};

struct text_table {
    struct arena arena; /* For the text of cells. */
    size_t column_count;
    const char **cells; /* Row by row, headings first. */
    size_t cell_count;
    size_t capacity;
    int widths[TEXT_TABLE_MAX_COLUMNS];
};

struct text_table text_table_start(const char *const *headings, size_t column_count);

/* Borrows the text. */
void text_table_add(struct text_table *table, const char *text);

/* Adds a string, made safe for a terminal, a whole number, or yes or no. Anything else is
 * shown as "-". */
void text_table_add_field(struct text_table *table, const json_t *object, const char *key);

void text_table_print_and_free(struct text_table *table, FILE *stream);

#endif
