/* verify_audit.h: decides which rows differ. README.md gives the reasoning. */
#ifndef ROWBOAT_CLI_VERIFY_AUDIT_H
#define ROWBOAT_CLI_VERIFY_AUDIT_H

#include "cli/remote.h"

/* Its owner releases the two arrays. docs/operations.md describes their elements. */
struct verdict {
    uint64_t row_count;
    uint64_t busy_count; /* Rows that changed too often to be compared between clusters. */
    uint64_t difference_count;
    json_t *differences; /* The first few. */
    json_t *gaps;        /* What could not be compared, and why. */
};

struct verdict verify_audit(struct remote *remote, const struct description *description);

#endif
