#include "api/auth/principal.h"

#include "api/bigtable/names.h"

#define QUOTE(string) bytes_quote(bytes_of_string(string)).text

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_UNSTATED] = "unstated", [ROLE_PUBLIC] = "public", [ROLE_ANY] = "any",
        [ROLE_MONITOR] = "monitor",   [ROLE_READER] = "reader", [ROLE_WRITER] = "writer",
        [ROLE_ADMIN] = "admin",
    };
    return names[role];
}

const char *key_kind_name(enum key_kind kind)
{
    static const char *const names[KEY_KIND_COUNT] = {"token", "service-account", "access-key"};
    return names[kind];
}

bool key_kind_parse(const char *text, enum key_kind *kind_out, struct status *status)
{
    for (enum key_kind kind = 0; kind < KEY_KIND_COUNT; kind++) {
        if (strcmp(text, key_kind_name(kind)) == 0) {
            *kind_out = kind;
            return true;
        }
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT,
                "unknown kind \"%s\"; the kinds are token, service-account and access-key",
                QUOTE(text));
}

static bool parse_role(const char *text, enum role *role_out, struct status *status)
{
    for (enum role role = ROLE_MONITOR; role <= ROLE_ADMIN; role++) {
        if (strcmp(text, role_name(role)) == 0) {
            *role_out = role;
            return true;
        }
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT, "unknown role \"%s\"", QUOTE(text));
}

static bool check_resource(struct bytes resource, struct status *status)
{
    static const enum name_kind kinds[] = {NAME_PROJECT, NAME_INSTANCE, NAME_TABLE, NAME_VIEW};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        struct name name;
        struct status ignored;
        if (name_parse(kinds[index], resource, &name, &ignored)) {
            return true;
        }
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT,
                "bad resource \"%s\": write " WHOLE_DEPLOYMENT
                " or projects/P[/instances/I[/tables/T[/authorizedViews/V]]]",
                bytes_quote(resource).text);
}

bool grant_parse(const char *role, const char *resource, struct grant *grant, struct status *status)
{
    bool is_whole = strcmp(resource, WHOLE_DEPLOYMENT) == 0;
    grant->resource = is_whole ? BYTES_EMPTY : bytes_of_string(resource);
    return parse_role(role, &grant->role, status) &&
           (is_whole || check_resource(grant->resource, status));
}

struct bytes grant_resource_name(const struct grant *grant)
{
    return grant->resource.size == 0 ? bytes_of_string(WHOLE_DEPLOYMENT) : grant->resource;
}

static bool covers(struct bytes scope, struct bytes resource)
{
    return scope.size == 0 || (bytes_starts_with(resource, scope) &&
                               (resource.size == scope.size || resource.data[scope.size] == '/'));
}

bool principal_check(const struct principal *principal, enum role role, struct bytes resource,
                     struct status *status)
{
    if (role == ROLE_UNSTATED) {
        return FAIL(status, STATUS_PERMISSION_DENIED, "No role allows this call");
    }
    if (role <= ROLE_ANY) {
        return true;
    }
    for (size_t index = 0; index < principal->grant_count; index++) {
        const struct grant *grant = &principal->grants[index];
        if (grant->role >= role && covers(grant->resource, resource)) {
            return true;
        }
    }
    return FAIL(status, STATUS_PERMISSION_DENIED, "Principal %s lacks the %s role on %s",
                principal->name, role_name(role),
                resource.size == 0 ? "the " WHOLE_DEPLOYMENT : bytes_quote(resource).text);
}

bool principal_check_expiry(const struct principal *principal, int64_t now, struct status *status)
{
    return now < principal->expiry || FAIL(status, STATUS_UNAUTHENTICATED,
                                           "The credentials of %s have expired", principal->name);
}
