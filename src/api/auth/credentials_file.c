#include "api/auth/credentials_file.h"

#include <ctype.h>
#include <jansson.h>

#include "base/private_file.h"

#define INVALID(...) FAIL(status, STATUS_INVALID_ARGUMENT, __VA_ARGS__)
#define NEVER_SECONDS (INT64_MAX / SECOND)

enum {
    FORMAT_VERSION = 1,
    MAX_WORD_LENGTH = 64,
    MAX_ACCESS_KEY_LENGTH = 40, /* Of its id, and of its secret. */
    MIN_SECRET_LENGTH = 16,
};

static bool is_word(const char *text, size_t max_length)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length > 0 && text[length] != '\0' && strchr("-_.", text[length]) != NULL)) {
        length++;
    }
    return text[length] == '\0' && length > 0 && length <= max_length;
}

static bool has_sound_key(const struct principal *principal)
{
    if (principal->key_kind != KEY_ACCESS_KEY) {
        return is_word(principal->key_id, MAX_WORD_LENGTH);
    }
    return is_word(principal->key_id, MAX_ACCESS_KEY_LENGTH) &&
           is_word(principal->verifier, MAX_ACCESS_KEY_LENGTH) &&
           strlen(principal->verifier) >= MIN_SECRET_LENGTH;
}

static struct principal *find(const struct credentials_file *file, const char *name)
{
    for (size_t index = 0; index < file->count; index++) {
        if (strcmp(file->principals[index].name, name) == 0) {
            return &file->principals[index];
        }
    }
    return NULL;
}

bool credentials_file_add(struct credentials_file *file, const struct principal *principal,
                          struct status *status)
{
    if (!is_word(principal->name, MAX_WORD_LENGTH)) {
        return INVALID("bad name \"%s\": use up to %d letters, digits, '-', '_' and '.', starting "
                       "with a letter or a digit",
                       bytes_quote(bytes_of_string(principal->name)).text, MAX_WORD_LENGTH);
    }
    if (find(file, principal->name) != NULL) {
        return INVALID("there is already a principal named %s", principal->name);
    }
    if (!has_sound_key(principal)) {
        return INVALID("the key of %s is malformed", principal->name);
    }
    file->principals =
        memory_grow(file->principals, &file->capacity, file->count + 1, sizeof *principal);
    file->principals[file->count++] = *principal;
    return true;
}

bool credentials_file_remove(struct credentials_file *file, const char *name, struct status *status)
{
    struct principal *principal = find(file, name);
    if (principal == NULL) {
        return INVALID("there is no principal named \"%s\"",
                       bytes_quote(bytes_of_string(name)).text);
    }
    file->count--;
    memmove(principal, principal + 1,
            (size_t)(&file->principals[file->count] - principal) * sizeof *principal);
    return true;
}

static bool read_grants(json_t *list, struct arena *arena, struct principal *principal,
                        struct status *status)
{
    struct grant *grants = ARENA_ARRAY(arena, struct grant, json_array_size(list));
    principal->grants = grants;
    principal->grant_count = json_array_size(list);
    for (size_t index = 0; index < principal->grant_count; index++) {
        const char *role = NULL;
        const char *resource = NULL;
        if (json_unpack(json_array_get(list, index), "{s:s, s:s !}", "role", &role, "resource",
                        &resource) != 0) {
            return INVALID("a grant must have a \"role\" and a \"resource\"");
        }
        if (!grant_parse(role, arena_format(arena, "%s", resource), &grants[index], status)) {
            return false;
        }
    }
    return true;
}

/* Unknown fields are refused: a misspelt "expires" must not mean "never". */
static bool read_principal(struct credentials_file *file, json_t *entry, struct status *status)
{
    struct principal principal = {0};
    const char *kind = NULL;
    json_int_t expires = NEVER_SECONDS;
    json_t *grants = NULL;
    json_error_t error;
    if (json_unpack_ex(entry, &error, JSON_STRICT, "{s:s, s:s, s:s, s:s, s?I, s:o}", "name",
                       &principal.name, "kind", &kind, "key_id", &principal.key_id, "verifier",
                       &principal.verifier, "expires", &expires, "grants", &grants) != 0) {
        return INVALID("%s", bytes_quote(bytes_of_string(error.text)).text);
    }
    principal.name = arena_format(&file->arena, "%s", principal.name);
    principal.key_id = arena_format(&file->arena, "%s", principal.key_id);
    principal.verifier = arena_format(&file->arena, "%s", principal.verifier);
    principal.expiry = expires >= NEVER_SECONDS ? INT64_MAX : MAX(expires, 0) * SECOND;
    return key_kind_parse(kind, &principal.key_kind, status) &&
           read_grants(grants, &file->arena, &principal, status) &&
           credentials_file_add(file, &principal, status);
}

static bool read_principals(struct credentials_file *file, json_t *root, struct status *status)
{
    json_t *list = json_object_get(root, "principals");
    if (json_integer_value(json_object_get(root, "version")) != FORMAT_VERSION ||
        !json_is_array(list)) {
        return INVALID("this is not a credentials file of version %d", FORMAT_VERSION);
    }
    for (size_t index = 0; index < json_array_size(list); index++) {
        if (!read_principal(file, json_array_get(list, index), status)) {
            status_add_context(status, "principal %zu", index + 1);
            return false;
        }
    }
    return true;
}

bool credentials_file_load(struct credentials_file *file, const char *path, struct status *status)
{
    if (!private_file_check(path, status)) {
        return false;
    }
    /* The parser's own message would quote the text near the fault. */
    json_error_t error;
    json_t *root = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    if (root == NULL) {
        return json_error_code(&error) == json_error_cannot_open_file
                   ? INVALID("%s", error.text)
                   : INVALID("%s:%d: this is not valid JSON", path, error.line);
    }
    bool loaded = read_principals(file, root, status);
    if (!loaded) {
        status_add_context(status, "%s", path);
    }
    json_decref(root);
    return loaded;
}

static json_t *write_principal(const struct principal *principal, bool with_key)
{
    json_t *grants = json_array();
    for (size_t index = 0; index < principal->grant_count; index++) {
        const struct grant *grant = &principal->grants[index];
        struct bytes resource = grant_resource_name(grant);
        json_array_append_new(grants, json_pack("{s:s, s:s%}", "role", role_name(grant->role),
                                                "resource", resource.data, resource.size));
    }
    json_t *expires =
        principal->expiry == INT64_MAX ? NULL : json_integer(principal->expiry / SECOND);
    return json_pack("{s:s, s:s, s:s*, s:s*, s:o*, s:o}", "name", principal->name, "kind",
                     key_kind_name(principal->key_kind), "key_id",
                     with_key ? principal->key_id : NULL, "verifier",
                     with_key ? principal->verifier : NULL, "expires", expires, "grants", grants);
}

static char *write_principals(const struct credentials_file *file, bool with_keys)
{
    json_t *list = json_array();
    for (size_t index = 0; index < file->count; index++) {
        json_array_append_new(list, write_principal(&file->principals[index], with_keys));
    }
    json_t *root = json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "principals", list);
    char *text = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    return text;
}

char *credentials_file_describe(const struct credentials_file *file)
{
    return write_principals(file, false);
}

bool credentials_file_save(const struct credentials_file *file, const char *path,
                           struct status *status)
{
    char *text = write_principals(file, true);
    bool saved = private_file_replace(path, bytes_of_string(text), status);
    free(text);
    return saved;
}

void credentials_file_free(struct credentials_file *file)
{
    arena_free(&file->arena);
    free(file->principals);
    *file = (struct credentials_file){0};
}
