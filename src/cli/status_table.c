#include "cli/status_table.h"

#include "base/arena.h"

enum {
    COLUMN_GAP = 2,
    MAX_COLUMNS = 8,
};

struct text_table {
    struct arena arena; /* Owns the text of the cells. */
    size_t column_count;
    const char **cells; /* Row by row, headings first. */
    size_t cell_count;
    size_t capacity;
    int widths[MAX_COLUMNS];
};

static void add_cell(struct text_table *table, const char *text)
{
    int *width = &table->widths[table->cell_count % table->column_count];
    *width = MAX(*width, (int)strlen(text));
    table->cells =
        memory_grow(table->cells, &table->capacity, table->cell_count + 1, sizeof *table->cells);
    table->cells[table->cell_count++] = text;
}

static struct text_table start_table(const char *const *headings, size_t column_count)
{
    struct text_table table = {.column_count = column_count};
    for (size_t index = 0; index < column_count; index++) {
        add_cell(&table, headings[index]);
    }
    return table;
}

static void print_and_free(struct text_table *table, FILE *stream)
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

static void add_field(struct text_table *table, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = "-";
    if (json_is_string(value)) {
        struct bytes string = bytes_of_string(json_string_value(value));
        text = arena_format(&table->arena, "%s", bytes_quote(string).text);
    } else if (json_is_integer(value)) {
        text = arena_format(&table->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    add_cell(table, text);
}

static void add_nodes(struct text_table *table, const json_t *cluster)
{
    static const char *const KEYS[] = {"name", "role", "term", "applied_index", "grpc", "http"};
    const json_t *nodes = json_object_get(cluster, "nodes");
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        add_field(table, cluster, "name");
        for (size_t key = 0; key < COUNT_OF(KEYS); key++) {
            add_field(table, json_array_get(nodes, index), KEYS[key]);
        }
    }
}

static void add_links(struct text_table *table, const json_t *cluster)
{
    const json_t *links = json_object_get(cluster, "replication");
    for (size_t index = 0; index < json_array_size(links); index++) {
        const json_t *link = json_array_get(links, index);
        double lag_seconds = json_number_value(json_object_get(link, "lag_micros")) / SECOND;
        add_field(table, cluster, "name");
        add_field(table, link, "to");
        add_field(table, link, "records");
        add_cell(table, arena_format(&table->arena, "%.3f s", lag_seconds));
    }
}

static void print_nodes(const json_t *clusters, FILE *stream)
{
    static const char *const HEADINGS[] = {"CLUSTER", "NODE", "ROLE", "TERM",
                                           "APPLIED", "GRPC", "HTTP"};
    struct text_table table = start_table(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        add_nodes(&table, json_array_get(clusters, index));
    }
    print_and_free(&table, stream);
}

static void print_links(const json_t *clusters, FILE *stream)
{
    static const char *const HEADINGS[] = {"FROM", "TO", "BACKLOG", "LAG"};
    struct text_table table = start_table(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        add_links(&table, json_array_get(clusters, index));
    }
    print_and_free(&table, stream);
}

void status_table_print(const json_t *page, FILE *stream)
{
    const json_t *clusters = json_object_get(page, "clusters");
    print_nodes(clusters, stream);
    if (json_array_size(clusters) > 1) {
        fputc('\n', stream);
        print_links(clusters, stream);
    }
}

static bool is_cluster_healthy(const json_t *cluster)
{
    const json_t *nodes = json_object_get(cluster, "nodes");
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        if (json_object_get(json_array_get(nodes, index), "term") == NULL) {
            return false;
        }
    }
    return json_is_string(json_object_get(cluster, "leader"));
}

bool status_table_is_healthy(const json_t *page)
{
    const json_t *clusters = json_object_get(page, "clusters");
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        if (!is_cluster_healthy(json_array_get(clusters, index))) {
            return false;
        }
    }
    return true;
}
