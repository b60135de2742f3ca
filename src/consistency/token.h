/* token.h: consistency tokens as text.
 *
 * A token is hexadecimal for: a format version, the place of a marker record, the time of issue and
 * a checksum that ties it to one table of one deployment. */
#ifndef ROWBOAT_CONSISTENCY_TOKEN_H
#define ROWBOAT_CONSISTENCY_TOKEN_H

#include "consistency/progress.h"

#define TOKEN_LIFETIME (90 * DAY)

struct token_subject {
    uint64_t deployment_id;
    uint32_t table_id;
    int64_t table_create_time;
};

void token_format(const struct token_subject *subject, struct log_place marker, int64_t now,
                  struct buffer *text);

/* Fails with INVALID_ARGUMENT if the token is malformed, expired or about another subject. */
bool token_parse(const struct token_subject *subject, struct bytes text, int64_t now,
                 struct log_place *marker, struct status *status);

#endif
