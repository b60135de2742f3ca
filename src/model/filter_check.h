/* filter_check.h: Bigtable's rules for a well-formed filter, apart from the syntax of patterns. */
#ifndef ROWBOAT_MODEL_FILTER_CHECK_H
#define ROWBOAT_MODEL_FILTER_CHECK_H

#include "model/filter.h"

/* Fails with INVALID_ARGUMENT. Otherwise gives the number of filters in the tree. */
bool filter_check(const struct filter *filter, size_t *count_out, struct status *status);

#endif
