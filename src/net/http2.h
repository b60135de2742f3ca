/* http2.h: the glue between nghttp2 and a connection, for either end. */
#ifndef ROWBOAT_NET_HTTP2_H
#define ROWBOAT_NET_HTTP2_H

#include <nghttp2/nghttp2.h>

#include "net/connection.h"

/* How much one connection writes before the others have a turn. */
#define HTTP2_WRITE_SIZE (256 * KIB)

/* A header of two string literals, which nghttp2 need not copy. */
#define HTTP2_LITERAL(name, value)                                                  \
    {                                                                               \
        (uint8_t *)(name), (uint8_t *)(value), sizeof(name) - 1, sizeof(value) - 1, \
            NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE            \
    }

/* nghttp2 copies both strings when the header is submitted. */
nghttp2_nv http2_header(const char *name, const char *value);

static inline bool http2_text_is(struct bytes text, const char *expected)
{
    return bytes_equal(text, bytes_of_string(expected));
}

/* Announces windows wide enough that a reader who keeps up never slows the writer. */
void http2_send_settings(nghttp2_session *session, uint32_t max_streams, uint32_t max_header_size);

/* Appends the session's frames, until they run out or there is enough for one write. */
enum production http2_produce(nghttp2_session *session, struct buffer *output);

#endif
