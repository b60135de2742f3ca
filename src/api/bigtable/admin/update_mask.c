/* update_mask.c: paths are matched whole, so that none changes more than it names. */
#include "api/bigtable/admin/update_mask.h"

static bool add_fields(struct bytes path, const struct mask_path *paths, unsigned *fields,
                       struct status *status)
{
    for (const struct mask_path *known = paths; known->path != NULL; known++) {
        if (bytes_equal(path, bytes_of_string(known->path))) {
            *fields |= known->fields;
            return true;
        }
    }
    return FAIL(status, STATUS_INVALID_ARGUMENT,
                "'update_mask' names '%s', which cannot be updated", bytes_quote(path).text);
}

bool update_mask_parse(const Pb__FieldMask *mask, const struct mask_path *paths,
                       const unsigned *fields_if_empty, unsigned *fields_out, struct status *status)
{
    if (mask == NULL || mask->n_paths == 0) {
        if (fields_if_empty == NULL) {
            return FAIL(status, STATUS_INVALID_ARGUMENT,
                        "A non-empty 'update_mask' must be specified");
        }
        *fields_out = *fields_if_empty;
        return true;
    }
    *fields_out = 0;
    for (size_t index = 0; index < mask->n_paths; index++) {
        if (!add_fields(bytes_of_field(mask->paths[index]), paths, fields_out, status)) {
            return false;
        }
    }
    return true;
}
