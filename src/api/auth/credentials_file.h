/* credentials_file.h: the principals of a deployment, as `rowboat principal` stores them.
 *
 *   {"version": 1, "principals": [{"name", "kind", "key_id", "verifier", "expires",
 *                                  "grants": [{"role", "resource"}]}]}
 *
 * The fields are those of struct principal. "expires" is in Unix seconds, and optional. */
#ifndef ROWBOAT_API_AUTH_CREDENTIALS_FILE_H
#define ROWBOAT_API_AUTH_CREDENTIALS_FILE_H

#include "api/auth/principal.h"
#include "base/arena.h"

/* A zeroed one is empty. */
struct credentials_file {
    struct arena arena; /* Owns what the principals point to. */
    struct principal *principals;
    size_t count;
    size_t capacity;
};

/* Fills an empty one, which must be freed even after a failure. No error quotes a key. */
bool credentials_file_load(struct credentials_file *file, const char *path, struct status *status);
bool credentials_file_save(const struct credentials_file *file, const char *path,
                           struct status *status);
void credentials_file_free(struct credentials_file *file);

/* The file's JSON without its keys. The caller frees it. */
char *credentials_file_describe(const struct credentials_file *file);

/* Checks the principal, and borrows what it points to. */
bool credentials_file_add(struct credentials_file *file, const struct principal *principal,
                          struct status *status);
bool credentials_file_remove(struct credentials_file *file, const char *name,
                             struct status *status);

#endif
