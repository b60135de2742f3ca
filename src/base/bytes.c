#include "base/bytes.h"

#include <stdio.h>

struct quoted bytes_quote(struct bytes value)
{
    struct quoted result = {{0}};
    const size_t limit = sizeof result.text - sizeof "\\xNN...";
    size_t length = 0;
    for (size_t index = 0; index < value.size; index++) {
        if (length > limit) {
            memcpy(result.text + length, "...", sizeof "...");
            break;
        }
        uint8_t byte = value.data[index];
        if (byte >= ' ' && byte <= '~' && byte != '\\') {
            result.text[length++] = (char)byte;
        } else {
            length += (size_t)snprintf(result.text + length, sizeof "\\xNN", "\\x%02x", byte);
        }
    }
    return result;
}
