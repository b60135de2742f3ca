#include "api/console/rows_page.h"

#include "api/auth/encoding.h"
#include "api/bigtable/data/key_set.h"
#include "api/bigtable/names.h"
#include "api/tablestore/primary_key.h"

/* These bound the answer, and the time for which it holds up the loop. */
enum {
    ROWS_PAGE_VERSION = 1,
    MAX_SHOWN_ROWS = 25,
    MAX_SCANNED_ROWS = 2000, /* Deleted ones count. */
    MAX_SHOWN_COLUMNS = 20,
    MAX_SHOWN_SIZE = 256, /* Of a qualifier or a value. */
};

struct browser {
    struct arena *arena;
    const struct table *table;
    bool is_typed;
    struct typed_table schema; /* If it is. */
};

/* A large value is left on the disk, and shows only its size. */
static json_t *describe_bytes(const char *type, struct bytes value)
{
    size_t shown_size = value.data == NULL ? 0 : MIN(value.size, MAX_SHOWN_SIZE);
    return json_pack("{s:s, s:o, s:I}", "type", type, "bytes",
                     page_json_of_bytes(bytes_of(value.data, shown_size)), "size",
                     (json_int_t)value.size);
}

/* Numbers go as their bits: JavaScript's cannot hold every integer, nor JSON an infinity. */
static json_t *describe_typed(struct typed_value value)
{
    static const char *const TYPES[] = {
        [VALUE_INTEGER] = "integer", [VALUE_DOUBLE] = "double", [VALUE_BOOLEAN] = "boolean",
        [VALUE_STRING] = "string",   [VALUE_BINARY] = "bytes",
    };
    uint64_t bits = htobe64((uint64_t)value.integer);
    return describe_bytes(TYPES[value.type], typed_value_has_bytes(value)
                                                 ? value.bytes
                                                 : bytes_of(&bits, sizeof bits));
}

static json_t *describe_value(const struct browser *browser, const struct cell *cell)
{
    if (browser->is_typed && cell->value.data != NULL) {
        return describe_typed(typed_value_decode(cell->value));
    }
    enum aggregator aggregator = table_find_family(browser->table, cell->family)->aggregator;
    bool is_integer = aggregator == AGGREGATOR_SUM || aggregator == AGGREGATOR_MINIMUM ||
                      aggregator == AGGREGATOR_MAXIMUM;
    return describe_bytes(is_integer ? "integer" : "bytes", cell->value);
}

static json_t *describe_cell(const struct browser *browser, const struct cell *cell)
{
    return json_pack("{s:s%, s:o, s:I, s:o}", "family", cell->family.data, cell->family.size,
                     "qualifier", describe_bytes("bytes", cell->qualifier), "micros",
                     (json_int_t)cell->timestamp, "value", describe_value(browser, cell));
}

static json_t *describe_key_columns(const struct browser *browser, struct bytes encoded)
{
    struct primary_key key = {0};
    if (browser->is_typed) {
        primary_key_decode(&browser->schema, encoded, browser->arena, &key);
    }
    json_t *columns = json_array();
    for (size_t index = 0; index < key.count; index++) {
        const struct typed_cell *column = &key.columns[index];
        json_array_append_new(columns,
                              json_pack("{s:s%, s:o}", "name", column->name.data, column->name.size,
                                        "value", describe_typed(column->value)));
    }
    return columns;
}

/* Shows the newest version of each column, from the row's first `cell` on. */
static json_t *describe_row(const struct browser *browser, struct bytes key,
                            struct cell_source *source, const struct cell *cell)
{
    json_t *cells = json_array();
    for (; cell != NULL && json_array_size(cells) < MAX_SHOWN_COLUMNS;
         cell = source->next(source)) {
        bool is_marker = browser->is_typed && cell->qualifier.size == 0;
        if (!is_marker) {
            json_array_append_new(cells, describe_cell(browser, cell));
        }
        source->skip_column(source);
    }
    return json_pack("{s:o, s:o, s:o, s:b}", "key", page_json_of_bytes(key), "key_columns",
                     describe_key_columns(browser, key), "cells", cells, "has_more", cell != NULL);
}

static json_t *describe_range(const struct browser *browser, struct node *node,
                              struct key_range range)
{
    struct store *store = node_store(node);
    store_begin_scan(store, browser->table, range, false, node_time(node));
    json_t *rows = json_array();
    struct bytes key;
    struct cell_source *source;
    for (size_t count = 0; (source = store_next_row(store, &key)) != NULL; count++) {
        const struct cell *cell = source->next(source);
        if (count == MAX_SCANNED_ROWS ||
            (cell != NULL && json_array_size(rows) == MAX_SHOWN_ROWS)) {
            break;
        }
        if (cell != NULL) {
            json_array_append_new(rows, describe_row(browser, key, source, cell));
        }
    }
    return json_pack("{s:i, s:o, s:o?}", "version", ROWS_PAGE_VERSION, "rows", rows, "next",
                     source != NULL ? page_json_of_bytes(key) : NULL);
}

static struct bytes argument(const struct visit *visit, const char *name)
{
    const char *text = http_request_argument(visit->http, name);
    return bytes_of_string(text != NULL ? text : "");
}

static bool parse_key(const struct visit *visit, const char *name, struct bytes *key,
                      struct status *status)
{
    *key = argument(visit, name);
    return key->size == 0 || base64_decode(*key, http_request_arena(visit->http), key) ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "%s is not base64", name);
}

static bool parse_range(const struct visit *visit, struct key_range *range, struct status *status)
{
    struct bytes prefix;
    struct bytes start;
    if (!parse_key(visit, "prefix", &prefix, status) ||
        !parse_key(visit, "start", &start, status)) {
        return false;
    }
    if (start.size > 0 && !bytes_starts_with(start, prefix)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "start does not begin with prefix");
    }
    *range = key_range_of_prefix(prefix, http_request_arena(visit->http));
    range->start = start.size > 0 ? start : prefix;
    return true;
}

/* Rights come first, so that a refusal does not tell whether the table exists. */
static bool find_table(const struct visit *visit, struct browser *browser, struct status *status)
{
    struct bytes name = argument(visit, "table");
    if (!principal_check(visit->principal, ROLE_READER, name, status)) {
        return false;
    }
    browser->table = catalog_find_table(node_catalog(visit->node), name);
    if (browser->table == NULL) {
        return name_not_found(NAME_TABLE, name, status);
    }
    browser->is_typed = browser->table->typed_schema.size > 0;
    return !browser->is_typed ||
           typed_table_open(browser->table, browser->arena, &browser->schema, status);
}

void rows_page_serve(const struct visit *visit)
{
    struct browser browser = {.arena = http_request_arena(visit->http)};
    struct key_range range;
    struct status failure;
    if (find_table(visit, &browser, &failure) && parse_range(visit, &range, &failure)) {
        page_respond_in_json(visit->http, describe_range(&browser, visit->node, range));
    } else {
        page_refuse(visit->http, &failure);
    }
}
