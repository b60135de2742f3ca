#include "api/tablestore/text.h"

#include <ctype.h>

#include "api/bigtable/message.h"

static bool has_control_character(struct bytes text)
{
    for (size_t index = 0; index < text.size; index++) {
        if (iscntrl(text.data[index])) {
            return true;
        }
    }
    return false;
}

struct shown text_show(struct bytes text)
{
    struct shown shown = {0};
    struct status ignored;
    if (text.size < sizeof shown.text && !has_control_character(text) &&
        message_check_text(field_of_bytes(text), "", &ignored)) {
        bytes_copy_to(shown.text, text);
    } else {
        bytes_copy_to(shown.text, bytes_of_string(bytes_quote(text).text));
    }
    return shown;
}

/* Letters, digits, '_' and `extra`. */
static bool is_name(struct bytes name, uint8_t extra)
{
    for (size_t index = 0; index < name.size; index++) {
        uint8_t character = name.data[index];
        if (!isalnum(character) && character != '_' && character != extra) {
            return false;
        }
    }
    return name.size > 0 && name.size <= TEXT_MAX_NAME_SIZE;
}

bool text_check_table_name(struct bytes name, struct status *status)
{
    return (is_name(name, '_') && !isdigit(name.data[0])) ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "Invalid table name: '%s'.", text_show(name).text);
}

/* Wider than the documented rule, because the official SDKs' own tests use names like "price-2". */
bool text_check_column_name(struct bytes name, struct status *status)
{
    return is_name(name, '-') || FAIL(status, STATUS_INVALID_ARGUMENT, "Invalid column name: '%s'.",
                                      text_show(name).text);
}

bool text_check_column_count(size_t count, struct status *status)
{
    return count <= MAX_COLUMNS || FAIL(status, STATUS_INVALID_ARGUMENT,
                                        "The number of columns from the request exceeds the limit, "
                                        "limit count: %d, column count: %zu.",
                                        MAX_COLUMNS, count);
}

bool text_check_timestamp(int64_t millis, struct status *status)
{
    return (millis >= 0 && millis < INT64_MAX / MILLISECOND) ||
           FAIL(status, STATUS_INVALID_ARGUMENT, "Timestamp must be in range [0, INT64_MAX/1000).");
}
