/* text.h: checks of the names, text and times that clients send, and quoting for messages. */
#ifndef ROWBOAT_API_TABLESTORE_TEXT_H
#define ROWBOAT_API_TABLESTORE_TEXT_H

#include "base/bytes.h"
#include "base/status.h"

enum {
    TEXT_MAX_NAME_SIZE = 255,
    MAX_COLUMNS = 1024, /* Written to one row, or named, in a request. */
};

/* Room for the result of text_show(): a name that is a little too long still fits. */
struct shown {
    char text[TEXT_MAX_NAME_SIZE + 65];
};

/* For an error message, which must be UTF-8. Ordinary text stays as it is, because applications
 * compare messages; the rest is quoted. Use as text_show(name).text, within one statement. */
struct shown text_show(struct bytes text);

/* These fail with INVALID_ARGUMENT. */
bool text_check_table_name(struct bytes name, struct status *status);
bool text_check_column_name(struct bytes name, struct status *status);
bool text_check_column_count(size_t count, struct status *status); /* Of a list of names. */
bool text_check_timestamp(int64_t millis, struct status *status);

#endif
