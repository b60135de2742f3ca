/* features.c: the header is a FeatureFlags message in URL-safe base64, padded or not. */
#include "api/bigtable/data/features.h"

#include <openssl/evp.h>

static struct bytes decode_base64url(struct bytes text, struct arena *arena)
{
    while (text.size > 0 && text.data[text.size - 1] == '=') {
        text.size--;
    }
    /* OpenSSL takes only the standard alphabet, in whole groups of four. */
    size_t padded_size = roundup(text.size, 4);
    uint8_t *standard = memset(arena_allocate(arena, padded_size), 'A', padded_size);
    for (size_t index = 0; index < text.size; index++) {
        uint8_t digit = text.data[index];
        standard[index] = digit == '-' ? '+' : digit == '_' ? '/' : digit;
    }
    uint8_t *decoded = arena_allocate(arena, padded_size);
    if (EVP_DecodeBlock(decoded, standard, (int)padded_size) != (int)(padded_size / 4 * 3)) {
        return BYTES_EMPTY;
    }
    return bytes_of(decoded, text.size * 3 / 4);
}

const Pb__FeatureFlags *features_of(const struct call *call)
{
    static const Pb__FeatureFlags none = PB__FEATURE_FLAGS__INIT;

    struct bytes header = grpc_call_header(call->grpc, "bigtable-features");
    struct status ignored;
    const Pb__FeatureFlags *flags =
        message_unpack(&pb__feature_flags__descriptor, decode_base64url(header, call->arena),
                       call->arena, &ignored);
    return flags != NULL ? flags : &none;
}
