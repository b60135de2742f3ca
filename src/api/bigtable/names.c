/* names.c: a name is pairs of a collection and an id, and each kind adds one pair to its parent. */
#include "api/bigtable/names.h"

#include <ctype.h>

#include "base/assert.h"

struct kind {
    const char *title;
    const char *collection; /* With the slashes that set it off. */
    const char *form;
    enum name_kind parent;
    bool strict;
};

static const struct kind kinds[] = {
    [NAME_PROJECT] = {"Project", "projects/", "projects/P"},
    [NAME_INSTANCE] = {"Instance", "/instances/", "projects/P/instances/I", NAME_PROJECT},
    [NAME_CLUSTER] = {"Cluster", "/clusters/", "projects/P/instances/I/clusters/C", NAME_INSTANCE},
    [NAME_APP_PROFILE] = {"App profile", "/appProfiles/", "projects/P/instances/I/appProfiles/A",
                          NAME_INSTANCE, true},
    [NAME_TABLE] = {"Table", "/tables/", "projects/P/instances/I/tables/T", NAME_INSTANCE, true},
    [NAME_VIEW] = {"Authorized view", "/authorizedViews/",
                   "projects/P/instances/I/tables/T/authorizedViews/V", NAME_TABLE, true},
};

static bool is_free_character(uint8_t character)
{
    return isgraph(character) && character != '/';
}

static bool is_strict_character(uint8_t character)
{
    return isalnum(character) || character == '_' || character == '-' || character == '.';
}

static bool is_made_of(struct bytes id, bool (*is_allowed)(uint8_t), size_t max_size)
{
    if (id.size == 0 || id.size > max_size) {
        return false;
    }
    for (size_t index = 0; index < id.size; index++) {
        if (!is_allowed(id.data[index])) {
            return false;
        }
    }
    return true;
}

static bool check_id(const struct kind *kind, struct bytes id, struct status *status)
{
    if (!kind->strict) {
        return is_made_of(id, is_free_character, NAME_MAX_FREE_ID_SIZE) ||
               FAIL(status, STATUS_INVALID_ARGUMENT,
                    "%s id '%s' is invalid: it must be 1 to %d visible ASCII characters, not '/'",
                    kind->title, bytes_quote(id).text, NAME_MAX_FREE_ID_SIZE);
    }
    if (is_made_of(id, is_strict_character, NAME_MAX_STRICT_ID_SIZE) && id.data[0] != '-' &&
        id.data[0] != '.') {
        return true;
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT,
                "%s id '%s' is invalid: it must match [_a-zA-Z0-9][-_.a-zA-Z0-9]* and have at most "
                "%d characters",
                kind->title, bytes_quote(id).text, NAME_MAX_STRICT_ID_SIZE);
}

static bool fail_form(enum name_kind kind, struct bytes text, struct status *status)
{
    return FAIL(status, STATUS_INVALID_ARGUMENT, "%s name '%s' is not of the form %s",
                kinds[kind].title, bytes_quote(text).text, kinds[kind].form);
}

/* Extends `name`, which covers a prefix of `text`, down to `level`. */
static bool parse_down_to(enum name_kind level, enum name_kind kind, struct bytes text,
                          struct name *name, struct status *status)
{
    if (level != NAME_PROJECT && !parse_down_to(kinds[level].parent, kind, text, name, status)) {
        return false;
    }
    struct bytes collection = bytes_of_string(kinds[level].collection);
    struct bytes rest = bytes_skip(text, name->whole.size);
    if (!bytes_starts_with(rest, collection)) {
        return fail_form(kind, text, status);
    }
    name->id = bytes_skip(rest, collection.size);
    const uint8_t *slash = memchr(name->id.data, '/', name->id.size);
    if (slash != NULL) {
        name->id.size = (size_t)(slash - name->id.data);
    }
    name->whole = bytes_of(text.data, name->whole.size + collection.size + name->id.size);
    if (level == NAME_PROJECT) {
        name->project = name->whole;
    } else if (level == NAME_INSTANCE) {
        name->instance = name->whole;
    } else if (level == NAME_TABLE) {
        name->table = name->whole;
    }
    return check_id(&kinds[level], name->id, status);
}

bool name_parse(enum name_kind kind, struct bytes text, struct name *name, struct status *status)
{
    *name = (struct name){0};
    return parse_down_to(kind, kind, text, name, status) &&
           (name->whole.size == text.size || fail_form(kind, text, status));
}

bool name_join(enum name_kind kind, struct bytes parent, struct bytes id, struct arena *arena,
               struct name *name, struct status *status)
{
    ASSERT(kind != NAME_PROJECT);
    return name_parse(kinds[kind].parent, parent, name, status) &&
           check_id(&kinds[kind], id, status) &&
           name_parse(kind, name_of_child(kind, parent, id, arena), name, status);
}

struct bytes name_of_child(enum name_kind kind, struct bytes parent, struct bytes id,
                           struct arena *arena)
{
    struct bytes collection = bytes_of_string(kinds[kind].collection);
    size_t size = parent.size + collection.size + id.size;
    uint8_t *text = arena_allocate(arena, size);
    bytes_copy_to(text, parent);
    bytes_copy_to(text + parent.size, collection);
    bytes_copy_to(text + parent.size + collection.size, id);
    return bytes_of(text, size);
}

bool name_check_family(struct bytes family, struct status *status)
{
    return is_made_of(family, is_strict_character, NAME_MAX_FAMILY_SIZE) ||
           FAIL(status, STATUS_INVALID_ARGUMENT,
                "Column family name '%s' is invalid: it must be 1 to %d of [-_.a-zA-Z0-9]",
                bytes_quote(family).text, NAME_MAX_FAMILY_SIZE);
}

bool name_not_found(enum name_kind kind, struct bytes name, struct status *status)
{
    return FAIL(status, STATUS_NOT_FOUND, "%s not found: %s", kinds[kind].title,
                bytes_quote(name).text);
}

bool name_already_exists(enum name_kind kind, struct bytes name, struct status *status)
{
    return FAIL(status, STATUS_ALREADY_EXISTS, "%s already exists: %s", kinds[kind].title,
                bytes_quote(name).text);
}

struct bytes name_resource_of_operation(struct bytes name)
{
    struct bytes collection = bytes_of_string("operations/");
    if (!bytes_starts_with(name, collection)) {
        return BYTES_EMPTY;
    }
    struct bytes rest = bytes_skip(name, collection.size);
    const uint8_t *slash = memrchr(rest.data, '/', rest.size);
    return slash == NULL ? BYTES_EMPTY : bytes_of(rest.data, (size_t)(slash - rest.data));
}
