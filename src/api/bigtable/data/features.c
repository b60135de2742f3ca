/* features.c: the header is a FeatureFlags message in URL-safe base64, padded or not. */
#include "api/bigtable/data/features.h"

#include "api/auth/encoding.h"

const Pb__FeatureFlags *features_of(const struct call *call)
{
    static const Pb__FeatureFlags none = PB__FEATURE_FLAGS__INIT;

    struct bytes header = grpc_call_header(call->grpc, "bigtable-features");
    struct bytes encoded;
    if (!base64_decode(header, call->arena, &encoded)) {
        return &none;
    }
    struct status ignored;
    const Pb__FeatureFlags *flags =
        message_unpack_borrowing(&pb__feature_flags__descriptor, encoded, call->arena, &ignored);
    return flags != NULL ? flags : &none;
}
