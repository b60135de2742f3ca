/* update_mask.h: which fields an update names. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_ADMIN_UPDATE_MASK_H
#define ROWBOAT_API_BIGTABLE_ADMIN_UPDATE_MASK_H

#include "api/bigtable/message.h"
#include "well_known.pb-c.h"

/* A list of these ends with a NULL path. */
struct mask_path {
    const char *path;
    unsigned fields; /* Bits of the caller's choice. */
};

/* The union of the named paths' fields. Fails with INVALID_ARGUMENT on a path that is not listed,
 * and on a mask that is NULL or empty unless `fields_if_empty` is given. */
bool update_mask_parse(const Pb__FieldMask *mask, const struct mask_path *paths,
                       const unsigned *fields_if_empty, unsigned *fields_out,
                       struct status *status);

#endif
