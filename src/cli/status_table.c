#include "cli/status_table.h"

#include "cli/text_table.h"

static void add_nodes(struct text_table *table, const json_t *cluster)
{
    static const char *const KEYS[] = {"name", "role", "term", "applied_index", "grpc", "http"};
    const json_t *nodes = json_object_get(cluster, "nodes");
    for (size_t index = 0; index < json_array_size(nodes); index++) {
        text_table_add_field(table, cluster, "name");
        for (size_t key = 0; key < COUNT_OF(KEYS); key++) {
            text_table_add_field(table, json_array_get(nodes, index), KEYS[key]);
        }
    }
}

static void add_links(struct text_table *table, const json_t *cluster)
{
    const json_t *links = json_object_get(cluster, "replication");
    for (size_t index = 0; index < json_array_size(links); index++) {
        const json_t *link = json_array_get(links, index);
        double lag_seconds = json_number_value(json_object_get(link, "lag_micros")) / SECOND;
        text_table_add_field(table, cluster, "name");
        text_table_add_field(table, link, "to");
        text_table_add_field(table, link, "records");
        text_table_add(table, arena_format(&table->arena, "%.3f s", lag_seconds));
    }
}

static void print_nodes(const json_t *clusters, FILE *stream)
{
    static const char *const HEADINGS[] = {"CLUSTER", "NODE", "ROLE", "TERM",
                                           "APPLIED", "GRPC", "HTTP"};
    struct text_table table = text_table_start(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        add_nodes(&table, json_array_get(clusters, index));
    }
    text_table_print_and_free(&table, stream);
}

static void print_links(const json_t *clusters, FILE *stream)
{
    static const char *const HEADINGS[] = {"FROM", "TO", "BACKLOG", "LAG"};
    struct text_table table = text_table_start(HEADINGS, COUNT_OF(HEADINGS));
    for (size_t index = 0; index < json_array_size(clusters); index++) {
        add_links(&table, json_array_get(clusters, index));
    }
    text_table_print_and_free(&table, stream);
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
