/* catalog.c: the catalog in memory, and the formats in which it is changed and saved.
 *
 *   key      the kind of entry as one byte, then its name
 *   value    a table's encoding, or a resource's contents; for the header, whose name is empty,
 *            the format version, the catalog's version and the next id
 *   change   a header's value, which names the base version, then edits
 *   edit     a key, then 0 to delete it, or 1 and a value
 *
 * Numbers are varints. In an edit, keys and values follow their sizes. */
#include "model/catalog.h"

#include "base/assert.h"
#include "base/containers.h"

enum {
    CATALOG_FORMAT_VERSION = 1
};

/* The numbers are stored and sent. */
enum entry_kind {
    ENTRY_HEADER = 0,
    ENTRY_TABLE = 1,
    ENTRY_RESOURCE = 2,
};

struct header {
    uint64_t version;
    uint32_t next_id;
};

struct entry {
    struct arena arena; /* Owns the name and the contents. */
    enum entry_kind kind;
    struct bytes name;
    uint64_t version; /* Of the catalog in which it first stood; 0 if restored. */
    union {
        struct table table;
        struct resource resource;
    };
    RB_ENTRY(entry) name_link;
    RB_ENTRY(entry) id_link; /* For tables alone. */
};

struct catalog {
    struct header header;
    size_t entry_count;
    RB_HEAD(name_tree, entry) by_name;
    RB_HEAD(id_tree, entry) by_id;
};

/* An edit that has been made and can still be undone. Either entry may be NULL. */
struct edit {
    struct bytes key;
    struct bytes value;
    struct entry *before;
    struct entry *after;
};

struct edit_list {
    struct edit *edits;
    size_t count;
    size_t capacity;
};

static int compare_names(const struct entry *left, const struct entry *right)
{
    int order = COMPARE(left->kind, right->kind);
    return order != 0 ? order : bytes_compare(left->name, right->name);
}

/* Half way through a change that renames a table, two names may hold one id. */
static int compare_ids(const struct entry *left, const struct entry *right)
{
    int order = COMPARE(left->table.id, right->table.id);
    return order != 0 ? order : bytes_compare(left->name, right->name);
}

RB_DEFINE(name_tree, entry, name_link, compare_names)
RB_DEFINE(id_tree, entry, id_link, compare_ids)

static void entry_destroy(struct entry *entry)
{
    if (entry != NULL) {
        arena_free(&entry->arena);
        free(entry);
    }
}

/* Fills in the kind and the name, which is borrowed. */
static bool parse_key(struct bytes key, struct entry *entry)
{
    struct reader reader = reader_of(key);
    entry->kind = (enum entry_kind)reader_byte(&reader);
    entry->name = reader.rest;
    return (entry->kind == ENTRY_TABLE || entry->kind == ENTRY_RESOURCE) && entry->name.size > 0;
}

/* NULL if the value is bad. */
static struct entry *entry_create(enum entry_kind kind, struct bytes name, struct bytes value)
{
    struct entry *entry = NEW(struct entry);
    entry->kind = kind;
    entry->name = arena_copy(&entry->arena, name);
    if (kind == ENTRY_RESOURCE) {
        entry->resource = (struct resource){entry->name, arena_copy(&entry->arena, value)};
        return entry;
    }
    entry->table.name = entry->name;
    if (!table_decode(value, &entry->arena, &entry->table)) {
        entry_destroy(entry);
        return NULL;
    }
    return entry;
}

/* Either entry may be NULL. */
static void swap_entry(struct catalog *catalog, struct entry *leaving, struct entry *arriving)
{
    if (leaving != NULL) {
        RB_REMOVE(name_tree, &catalog->by_name, leaving);
        catalog->entry_count--;
        if (leaving->kind == ENTRY_TABLE) {
            RB_REMOVE(id_tree, &catalog->by_id, leaving);
        }
    }
    if (arriving != NULL) {
        RB_INSERT(name_tree, &catalog->by_name, arriving);
        catalog->entry_count++;
        if (arriving->kind == ENTRY_TABLE) {
            RB_INSERT(id_tree, &catalog->by_id, arriving);
        }
    }
}

struct catalog *catalog_create(void)
{
    struct catalog *catalog = NEW(struct catalog);
    catalog->header.next_id = 1;
    return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
    if (catalog == NULL) {
        return;
    }
    struct entry *entry = NULL;
    while ((entry = RB_MIN(name_tree, &catalog->by_name)) != NULL) {
        swap_entry(catalog, entry, NULL);
        entry_destroy(entry);
    }
    free(catalog);
}

uint64_t catalog_version(const struct catalog *catalog)
{
    return catalog->header.version;
}

size_t catalog_entry_count(const struct catalog *catalog)
{
    return catalog->entry_count;
}

/* The trees' searches change nothing, but do not take a const tree. */
static struct entry *find_entry(const struct catalog *catalog, enum entry_kind kind,
                                struct bytes name)
{
    struct entry wanted = {.kind = kind, .name = name};
    return RB_FIND(name_tree, (struct name_tree *)&catalog->by_name, &wanted);
}

static struct entry *find_entry_by_id(const struct catalog *catalog, uint32_t id)
{
    struct entry wanted = {.table.id = id};
    struct entry *entry = RB_NFIND(id_tree, (struct id_tree *)&catalog->by_id, &wanted);
    return entry != NULL && entry->table.id == id ? entry : NULL;
}

static struct entry *next_entry(const struct catalog *catalog, enum entry_kind kind,
                                struct bytes prefix, struct bytes after)
{
    struct entry wanted = {.kind = kind, .name = bytes_compare(after, prefix) > 0 ? after : prefix};
    struct entry *entry = RB_NFIND(name_tree, (struct name_tree *)&catalog->by_name, &wanted);
    if (entry != NULL && bytes_equal(entry->name, after)) {
        entry = RB_NEXT(name_tree, &catalog->by_name, entry);
    }
    bool found = entry != NULL && entry->kind == kind && bytes_starts_with(entry->name, prefix);
    return found ? entry : NULL;
}

static const struct table *table_of(const struct entry *entry)
{
    return entry == NULL ? NULL : &entry->table;
}

static const struct resource *resource_of(const struct entry *entry)
{
    return entry == NULL ? NULL : &entry->resource;
}

const struct table *catalog_find_table(const struct catalog *catalog, struct bytes name)
{
    return table_of(find_entry(catalog, ENTRY_TABLE, name));
}

const struct table *catalog_find_table_by_id(const struct catalog *catalog, uint32_t id)
{
    return table_of(find_entry_by_id(catalog, id));
}

const struct resource *catalog_find_resource(const struct catalog *catalog, struct bytes name)
{
    return resource_of(find_entry(catalog, ENTRY_RESOURCE, name));
}

const struct table *catalog_next_table(const struct catalog *catalog, struct bytes prefix,
                                       struct bytes after)
{
    return table_of(next_entry(catalog, ENTRY_TABLE, prefix, after));
}

const struct resource *catalog_next_resource(const struct catalog *catalog, struct bytes prefix,
                                             struct bytes after)
{
    return resource_of(next_entry(catalog, ENTRY_RESOURCE, prefix, after));
}

static void encode_header(struct header header, struct buffer *output)
{
    buffer_put_varint(output, CATALOG_FORMAT_VERSION);
    buffer_put_varint(output, header.version);
    buffer_put_varint(output, header.next_id);
}

static struct header decode_header(struct reader *reader)
{
    if (reader_varint(reader) != CATALOG_FORMAT_VERSION) {
        reader_fail(reader);
    }
    struct header header = {.version = reader_varint(reader)};
    header.next_id = (uint32_t)reader_bounded(reader, UINT32_MAX);
    return header;
}

void catalog_change_begin(struct catalog_change *change, const struct catalog *catalog)
{
    *change = (struct catalog_change){
        .base_version = catalog->header.version,
        .next_id = catalog->header.next_id,
    };
}

void catalog_change_free(struct catalog_change *change)
{
    buffer_free(&change->edits);
}

uint32_t catalog_change_new_id(struct catalog_change *change)
{
    ASSERT(change->next_id < UINT32_MAX);
    return change->next_id++;
}

/* A NULL value deletes. */
static void add_edit(struct catalog_change *change, enum entry_kind kind, struct bytes name,
                     const struct bytes *value)
{
    buffer_put_varint(&change->edits, 1 + name.size);
    buffer_put_byte(&change->edits, kind);
    buffer_append(&change->edits, name);
    buffer_put_varint(&change->edits, value != NULL);
    if (value != NULL) {
        buffer_put_bytes(&change->edits, *value);
    }
}

void catalog_change_put_table(struct catalog_change *change, const struct table *table)
{
    struct buffer encoded = {0};
    table_encode(table, &encoded);
    struct bytes value = buffer_bytes(&encoded);
    add_edit(change, ENTRY_TABLE, table->name, &value);
    buffer_free(&encoded);
}

void catalog_change_delete_table(struct catalog_change *change, struct bytes name)
{
    add_edit(change, ENTRY_TABLE, name, NULL);
}

void catalog_change_put_resource(struct catalog_change *change, struct bytes name,
                                 struct bytes contents)
{
    add_edit(change, ENTRY_RESOURCE, name, &contents);
}

void catalog_change_delete_resource(struct catalog_change *change, struct bytes name)
{
    add_edit(change, ENTRY_RESOURCE, name, NULL);
}

void catalog_change_move_tables(struct catalog_change *change, const struct catalog *catalog,
                                uint32_t from_id, uint32_t to_id)
{
    const struct table *table = catalog_next_table(catalog, BYTES_EMPTY, BYTES_EMPTY);
    for (; table != NULL; table = catalog_next_table(catalog, BYTES_EMPTY, table->name)) {
        if (table->owner_cluster_id != 0 && (from_id == 0 || table->owner_cluster_id == from_id)) {
            struct table moved = *table;
            moved.owner_cluster_id = to_id;
            catalog_change_put_table(change, &moved);
        }
    }
}

void catalog_change_encode(const struct catalog_change *change, struct buffer *output)
{
    encode_header((struct header){change->base_version, change->next_id}, output);
    buffer_append(output, buffer_bytes(&change->edits));
}

static bool make_edit(struct catalog *catalog, struct reader *reader, struct edit_list *made)
{
    struct edit edit = {.key = reader_bytes(reader)};
    bool puts = reader_bounded(reader, 1) == 1;
    edit.value = puts ? reader_bytes(reader) : BYTES_EMPTY;
    struct entry target;
    if (reader->failed || !parse_key(edit.key, &target)) {
        return false;
    }
    if (puts) {
        edit.after = entry_create(target.kind, target.name, edit.value);
        if (edit.after == NULL) {
            return false;
        }
        edit.after->version = catalog->header.version + 1;
    }
    edit.before = find_entry(catalog, target.kind, target.name);
    swap_entry(catalog, edit.before, edit.after);
    made->edits = memory_grow(made->edits, &made->capacity, made->count + 1, sizeof edit);
    made->edits[made->count++] = edit;
    return true;
}

static bool id_is_shared(const struct catalog *catalog, uint32_t id)
{
    struct entry *first = find_entry_by_id(catalog, id);
    const struct entry *second = first == NULL ? NULL : RB_NEXT(id_tree, &catalog->by_id, first);
    return second != NULL && second->table.id == id;
}

static bool make_edits(struct catalog *catalog, struct reader *reader, struct edit_list *made)
{
    while (reader_has_more(reader)) {
        if (!make_edit(catalog, reader, made)) {
            return false;
        }
    }
    for (size_t index = 0; index < made->count; index++) {
        const struct entry *entry = made->edits[index].after;
        if (entry != NULL && entry->kind == ENTRY_TABLE && id_is_shared(catalog, entry->table.id)) {
            return false;
        }
    }
    return true;
}

static void undo_edits(struct catalog *catalog, const struct edit_list *made)
{
    for (size_t index = made->count; index > 0; index--) {
        const struct edit *edit = &made->edits[index - 1];
        swap_entry(catalog, edit->after, edit->before);
        entry_destroy(edit->after);
    }
}

static void report_drops(const struct catalog *catalog, const struct table *old,
                         const struct catalog_observer *observer)
{
    const struct table *current = catalog_find_table_by_id(catalog, old->id);
    if (current == NULL) {
        observer->dropped(observer->context, old->id, BYTES_EMPTY);
        return;
    }
    for (size_t index = 0; index < old->family_count; index++) {
        struct bytes key = old->families[index].key;
        if (table_find_family_by_key(current, key) == NULL) {
            observer->dropped(observer->context, old->id, key);
        }
    }
}

static void keep_edits(const struct catalog *catalog, const struct edit_list *made,
                       const struct catalog_observer *observer)
{
    for (size_t index = 0; index < made->count; index++) {
        const struct edit *edit = &made->edits[index];
        observer->save(observer->context, edit->key, edit->after == NULL ? NULL : &edit->value);

        /* A table that came and went within this change never had rows. */
        struct entry *old = edit->before;
        if (old != NULL && old->kind == ENTRY_TABLE && old->version < catalog->header.version) {
            report_drops(catalog, &old->table, observer);
        }
        entry_destroy(old);
    }
}

static struct bytes header_key(void)
{
    static const uint8_t key = ENTRY_HEADER;
    return bytes_of(&key, sizeof key);
}

static void save_header(struct header header, const struct catalog_observer *observer)
{
    struct buffer encoded = {0};
    encode_header(header, &encoded);
    struct bytes value = buffer_bytes(&encoded);
    observer->save(observer->context, header_key(), &value);
    buffer_free(&encoded);
}

bool catalog_apply(struct catalog *catalog, struct bytes encoded_change,
                   const struct catalog_observer *observer)
{
    struct reader reader = reader_of(encoded_change);
    struct header base = decode_header(&reader);
    if (reader.failed || base.version != catalog->header.version ||
        base.next_id < catalog->header.next_id) {
        return false;
    }
    struct edit_list made = {0};
    bool sound = make_edits(catalog, &reader, &made);
    if (sound) {
        catalog->header = (struct header){base.version + 1, base.next_id};
        save_header(catalog->header, observer);
        keep_edits(catalog, &made, observer);
    } else {
        undo_edits(catalog, &made);
    }
    free(made.edits);
    return sound;
}

bool catalog_restore(struct catalog *catalog, struct bytes key, struct bytes value)
{
    if (bytes_equal(key, header_key())) {
        struct reader reader = reader_of(value);
        catalog->header = decode_header(&reader);
        return reader_finished(&reader);
    }
    struct entry target;
    if (!parse_key(key, &target) || find_entry(catalog, target.kind, target.name) != NULL) {
        return false;
    }
    struct entry *entry = entry_create(target.kind, target.name, value);
    swap_entry(catalog, NULL, entry);
    return entry != NULL;
}

struct bytes catalog_key_name(struct bytes key)
{
    struct entry target;
    return parse_key(key, &target) ? target.name : bytes_of_string("version");
}
