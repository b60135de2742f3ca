/* private_file.h: files that hold secrets, and that only their owner may use. */
#ifndef ROWBOAT_BASE_PRIVATE_FILE_H
#define ROWBOAT_BASE_PRIVATE_FILE_H

#include <stdio.h>

#include "base/bytes.h"
#include "base/status.h"

/* Fails with INVALID_ARGUMENT if the file is missing or others have any right to it. */
bool private_file_check(const char *path, struct status *status);

/* Writes a new file whole and syncs it. Fails with ALREADY_EXISTS rather than replace one. A crash
 * at the last step may leave it empty. */
bool private_file_create(const char *path, struct bytes contents, struct status *status);

/* The same, but takes the place, and the owner, of any earlier file. Readers see one or the
 * other. */
bool private_file_replace(const char *path, struct bytes contents, struct status *status);

typedef bool private_file_writer(void *context, FILE *stream, struct status *status);

/* As private_file_create(), for contents that do not fit in memory. */
bool private_file_create_by(const char *path, private_file_writer *writer, void *context,
                            struct status *status);

#endif
