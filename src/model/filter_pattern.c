/* filter_pattern.c: finds the literal bytes at the start of a pattern, and leaves to RE2 whatever
 * it is not sure of. */
#include "model/filter_pattern.h"

#include "base/assert.h"
#include "model/filter.h"
#include "model/regex.h"

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool contains(struct bytes text, uint8_t byte)
{
    return text.size > 0 && memchr(text.data, byte, text.size) != NULL;
}

static bool starts_with(struct bytes text, const char *start)
{
    return bytes_starts_with(text, bytes_of_string(start));
}

/* As a digit in base 36, or 36 if the byte is neither an ASCII letter nor a digit. */
static unsigned digit_value(uint8_t byte)
{
    if (byte >= '0' && byte <= '9') {
        return byte - '0';
    }
    uint8_t lower_case = byte | 0x20;
    return lower_case >= 'a' && lower_case <= 'z' ? lower_case - 'a' + 10 : 36;
}

/* Returns how many bytes at the start of `text` spell one literal byte, or 0. */
static size_t read_literal(struct bytes text, uint8_t *literal)
{
    const uint8_t *data = text.data;
    if (text.size >= 1 && !is_one_of(data[0], "\\.+*?()|[]{}^$")) {
        *literal = data[0];
        return 1;
    }
    if (text.size >= 2 && data[0] == '\\' && data[1] < 0x80 && digit_value(data[1]) == 36) {
        *literal = data[1];
        return 2;
    }
    if (text.size >= 4 && starts_with(text, "\\x") && digit_value(data[2]) < 16 &&
        digit_value(data[3]) < 16) {
        *literal = (uint8_t)(digit_value(data[2]) << 4 | digit_value(data[3]));
        return 4;
    }
    return 0;
}

static enum pattern_tail classify_tail(struct bytes rest)
{
    if (rest.size > 0 && rest.data[rest.size - 1] == '$') {
        rest.size--;
    }
    if (rest.size == 0) {
        return TAIL_NOTHING;
    }
    if (bytes_equal(rest, bytes_of_string("\\C*"))) {
        return TAIL_ANY_BYTES;
    }
    return bytes_equal(rest, bytes_of_string(".*")) ? TAIL_ANY_LINE : TAIL_COMPLEX;
}

/* How many of the literal bytes before `rest`, which is not empty, every match starts with. */
static size_t required_size(size_t literal_size, struct bytes rest)
{
    if (literal_size == 0 || contains(rest, '|')) {
        return 0;
    }
    /* A repeat reaches back to the last byte, even across "(?i)" or "\Q\E". */
    bool last_is_optional =
        is_one_of(rest.data[0], "*+?{") || starts_with(rest, "(?") || starts_with(rest, "\\Q");
    return last_is_optional ? literal_size - 1 : literal_size;
}

/* `prefix` has room for as many bytes as the text. */
static struct pattern analyse(struct bytes text, uint8_t *prefix)
{
    struct bytes rest = starts_with(text, "^") ? bytes_skip(text, 1) : text;
    size_t size = 0;
    for (size_t used; (used = read_literal(rest, &prefix[size])) > 0; size++) {
        rest = bytes_skip(rest, used);
    }
    struct pattern pattern = {.text = text, .tail = classify_tail(rest)};
    if (pattern.tail == TAIL_COMPLEX) {
        size = required_size(size, rest);
    }
    pattern.prefix = bytes_of(prefix, size);
    return pattern;
}

struct pattern pattern_analyse(struct bytes text, struct arena *arena)
{
    return analyse(text, arena_allocate(arena, text.size));
}

bool filter_pattern_is_literal(struct bytes pattern, struct buffer *literal)
{
    literal->size = 0;
    struct pattern analysed = analyse(pattern, buffer_reserve(literal, pattern.size));
    literal->size = analysed.prefix.size;
    return analysed.tail == TAIL_NOTHING;
}

bool pattern_compile(struct pattern *pattern, size_t memory_limit, struct status *status)
{
    pattern->regex = regex_create(pattern->text.data, pattern->text.size, memory_limit);
    const char *error = regex_error(pattern->regex);
    if (error != NULL) {
        return FAIL(status, STATUS_INVALID_ARGUMENT, "invalid RE2 pattern \"%s\": %s",
                    bytes_quote(pattern->text).text, bytes_quote(bytes_of_string(error)).text);
    }
    return true;
}

void pattern_free(struct pattern *pattern)
{
    regex_destroy(pattern->regex);
    pattern->regex = NULL;
}

bool pattern_matches(const struct pattern *pattern, struct bytes subject)
{
    if (!bytes_starts_with(subject, pattern->prefix)) {
        return false;
    }
    switch (pattern->tail) {
    case TAIL_NOTHING:
        return subject.size == pattern->prefix.size;
    case TAIL_ANY_BYTES:
        return true;
    case TAIL_ANY_LINE:
        return !contains(bytes_skip(subject, pattern->prefix.size), '\n');
    case TAIL_COMPLEX:
        return regex_matches(pattern->regex, subject.data, subject.size);
    }
    UNREACHABLE();
}
