/* row_filter.h: a request's RowFilter as the model's filter. No I/O. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_ROW_FILTER_H
#define ROWBOAT_API_BIGTABLE_DATA_ROW_FILTER_H

#include "bigtable_data.pb-c.h"
#include "model/filter.h"
#include "model/table.h"

#define ROW_FILTER_MAX_SIZE (20 * KIB)

enum {
    ROW_FILTER_MAX_DEPTH = 20
};

/* Fails with INVALID_ARGUMENT for the faults that filter_compile() cannot see. The result lives in
 * `arena` and borrows from the request. A NULL source gives a NULL filter. */
bool row_filter_convert(const Pb__RowFilter *source, struct arena *arena,
                        const struct filter **filter_out, struct status *status);

/* Fails with NOT_FOUND if the filter spells out a family that the table lacks. */
bool row_filter_check_families(const struct filter *filter, const struct table *table,
                               struct arena *arena, struct status *status);

/* Whether this filter, apart from any children, spells out one family or one qualifier. */
bool row_filter_names_family(const struct filter *filter, struct arena *arena, struct bytes *name);
bool row_filter_names_qualifier(const struct filter *filter, struct arena *arena,
                                struct bytes *qualifier);

#endif
