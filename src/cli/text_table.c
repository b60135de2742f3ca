#include "cli/text_table.h"

enum {
    COLUMN_GAP = 2
};

void text_table_add(struct text_table *table, const char *text)
{
    int *width = &table->widths[table->cell_count % table->column_count];
    *width = MAX(*width, (int)strlen(text));
    table->cells =
        memory_grow(table->cells, &table->capacity, table->cell_count + 1, sizeof *table->cells);
    table->cells[table->cell_count++] = text;
}

struct text_table text_table_start(const char *const *headings, size_t column_count)
{
    struct text_table table = {.column_count = column_count};
    for (size_t index = 0; index < column_count; index++) {
        text_table_add(&table, headings[index]);
    }
    return table;
}

void text_table_add_field(struct text_table *table, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = "-";
    if (json_is_string(value)) {
        text = arena_quote(&table->arena, bytes_of_string(json_string_value(value)));
    } else if (json_is_integer(value)) {
        text = arena_format(&table->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_boolean(value)) {
        text = json_is_true(value) ? "yes" : "no";
    }
    text_table_add(table, text);
}

void text_table_print_and_free(struct text_table *table, FILE *stream)
{
    for (size_t index = 0; index < table->cell_count; index++) {
        size_t column = index % table->column_count;
        if (column + 1 < table->column_count) {
            fprintf(stream, "%-*s", table->widths[column] + COLUMN_GAP, table->cells[index]);
        } else {
            fprintf(stream, "%s\n", table->cells[index]);
        }
    }
    free(table->cells);
    arena_free(&table->arena);
}
