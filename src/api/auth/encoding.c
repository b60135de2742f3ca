#include "api/auth/encoding.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

struct token_hash token_hash(struct bytes token)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    struct token_hash hash;
    SHA256(token.data, token.size, digest);
    hex_encode(bytes_of(digest, sizeof digest), hash.text);
    return hash;
}

void hex_encode(struct bytes value, char *text)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t index = 0; index < value.size; index++) {
        *text++ = digits[value.data[index] >> 4];
        *text++ = digits[value.data[index] & 0xf];
    }
    *text = '\0';
}

const char *hex_format(struct bytes value, struct arena *arena)
{
    char *text = arena_allocate(arena, 2 * value.size + 1);
    hex_encode(value, text);
    return text;
}

static uint8_t to_standard_alphabet(uint8_t character)
{
    if (character == '-') {
        return '+';
    }
    return character == '_' ? '/' : character;
}

bool base64_decode(struct bytes text, struct arena *arena, struct bytes *value_out)
{
    while (text.size > 0 && text.data[text.size - 1] == '=') {
        text.size--;
    }
    size_t padded_size = roundup(text.size, 4);
    uint8_t *padded = arena_allocate(arena, padded_size + 1);
    for (size_t index = 0; index < padded_size; index++) {
        padded[index] = index < text.size ? to_standard_alphabet(text.data[index]) : '=';
    }
    uint8_t *value = arena_allocate(arena, padded_size + 1);
    *value_out = bytes_of(value, text.size * 3 / 4);
    return text.size > 0 &&
           EVP_DecodeBlock(value, padded, (int)padded_size) == (int)(padded_size / 4 * 3);
}
