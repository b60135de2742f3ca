/* filter_reference.h: filters evaluated the slow and obvious way, as an oracle. */
#ifndef ROWBOAT_TESTS_MODEL_FILTER_REFERENCE_H
#define ROWBOAT_TESTS_MODEL_FILTER_REFERENCE_H

#include "tests/model/filter_fixture.h"

/* Appends the output of a valid filter, as describe_cell() writes it. A row sample passes if its
 * probability is above one half. */
void reference_run(const struct filter *filter, const struct test_row *row, struct buffer *output);

#endif
