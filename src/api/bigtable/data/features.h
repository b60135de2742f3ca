/* features.h: what a client says it understands, in its bigtable-features header. */
#ifndef ROWBOAT_API_BIGTABLE_DATA_FEATURES_H
#define ROWBOAT_API_BIGTABLE_DATA_FEATURES_H

#include "api/bigtable/call.h"
#include "bigtable.pb-c.h"

/* Never NULL: a header that is absent or malformed asks for nothing. Each use decodes it again, so
 * ask only when the answer matters. */
const Pb__FeatureFlags *features_of(const struct call *call);

#endif
