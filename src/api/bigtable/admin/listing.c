/* listing.c: a page token is a version and the last name sent, so any node can go on from it. */
#include "api/bigtable/admin/listing.h"

#define TOKEN_VERSION "1:"

enum {
    /* Enough for all the tables of an instance, since some clients ask for one page only. */
    MAX_PAGE_SIZE = 1000
};

struct listing listing_of_children(const struct task *task, enum name_kind kind,
                                   struct bytes parent)
{
    return listing_of_grandchildren(task, kind, kind, parent);
}

struct listing listing_of_grandchildren(const struct task *task, enum name_kind kind,
                                        enum name_kind middle, struct bytes grandparent)
{
    struct bytes prefix = name_of_child(middle, grandparent, BYTES_EMPTY, task->arena);
    return (struct listing){.task = task, .kind = kind, .prefix = prefix};
}

/* The name of any kind that follows `after` under the prefix; empty at the end. */
static struct bytes next_name(const struct listing *listing, struct bytes after)
{
    const struct task *task = listing->task;
    if (listing->kind == NAME_TABLE) {
        const struct table *table = catalog_next_table(task->catalog, listing->prefix, after);
        return table == NULL ? BYTES_EMPTY : table->name;
    }
    struct bytes key_prefix = stored_key(listing->kind, listing->prefix, task->arena);
    const struct resource *resource = catalog_next_resource(
        task->catalog, key_prefix,
        after.size == 0 ? after : stored_key(listing->kind, after, task->arena));
    return resource == NULL ? BYTES_EMPTY
                            : bytes_skip(resource->name, key_prefix.size - listing->prefix.size);
}

bool listing_next(struct listing *listing)
{
    struct bytes name = listing->name.whole;
    struct status other_kind;
    do {
        name = next_name(listing, name);
    } while (name.size > 0 && !name_parse(listing->kind, name, &listing->name, &other_kind));
    return name.size > 0;
}

bool listing_check_room(struct listing listing, size_t limit, const char *plural,
                        struct status *status)
{
    if (catalog_entry_count(listing.task->catalog) < limit) {
        return true; /* Counting takes a search for each name. */
    }
    size_t count = 0;
    for (struct bytes name = next_name(&listing, BYTES_EMPTY); name.size > 0;
         name = next_name(&listing, name)) {
        count++;
    }
    return count < limit || FAIL(status, STATUS_INVALID_ARGUMENT,
                                 "An instance may have at most %zu %s", limit, plural);
}

static bool resume(struct listing *listing, struct bytes token, struct status *status)
{
    struct bytes version = bytes_of_string(TOKEN_VERSION);
    if (!bytes_starts_with(token, version) ||
        !name_parse(listing->kind, bytes_skip(token, version.size), &listing->name, status) ||
        !bytes_starts_with(listing->name.whole, listing->prefix)) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "page_token '%s' is not from this list",
                    bytes_quote(token).text);
    }
    return true;
}

bool listing_take_page(struct listing listing, int32_t size, ProtobufCBinaryData token,
                       struct page *page, struct status *status)
{
    if (size < 0) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "page_size must not be negative");
    }
    if (token.len > 0 && !resume(&listing, bytes_of_field(token), status)) {
        return false;
    }
    struct arena *arena = listing.task->arena;
    size_t limit = size == 0 ? MAX_PAGE_SIZE : MIN((size_t)size, MAX_PAGE_SIZE);
    *page = (struct page){.names = ARENA_ARRAY(arena, struct name, limit)};
    while (page->count < limit && listing_next(&listing)) {
        page->names[page->count++] = listing.name;
    }
    struct bytes last = listing.name.whole;
    if (page->count == limit && listing_next(&listing)) {
        page->next_token = field_of_string(
            arena_format(arena, TOKEN_VERSION "%.*s", (int)last.size, (const char *)last.data));
    }
    return true;
}
