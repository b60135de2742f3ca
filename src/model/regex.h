/* regex.h: RE2, for C. Patterns are Latin-1 and must match the whole subject. */
#ifndef ROWBOAT_MODEL_REGEX_H
#define ROWBOAT_MODEL_REGEX_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct regex;

/* `memory_limit` covers the program and its caches. Check regex_error() before use, and release
 * with regex_destroy(), which accepts NULL. */
struct regex *regex_create(const void *pattern, size_t size, size_t memory_limit);
void regex_destroy(struct regex *regex);

/* NULL for a good pattern. The text may repeat bytes of the pattern. */
const char *regex_error(const struct regex *regex);

bool regex_matches(const struct regex *regex, const void *subject, size_t size);

#ifdef __cplusplus
}
#endif

#endif
