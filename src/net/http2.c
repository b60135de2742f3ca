#include "net/http2.h"

#define STREAM_WINDOW_SIZE (4 * MIB)
#define CONNECTION_WINDOW_SIZE (32 * MIB)
#define MAX_FRAME_SIZE (1 * MIB)

nghttp2_nv http2_header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                        NGHTTP2_NV_FLAG_NONE};
}

void http2_send_settings(nghttp2_session *session, uint32_t max_streams, uint32_t max_header_size)
{
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, max_streams},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, max_header_size},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW_SIZE},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, MAX_FRAME_SIZE},
    };
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, CONNECTION_WINDOW_SIZE);
}

enum production http2_produce(nghttp2_session *session, struct buffer *output)
{
    ssize_t size = 0;
    do {
        const uint8_t *frame = NULL;
        size = nghttp2_session_mem_send(session, &frame);
        if (size < 0) {
            return PRODUCED_LAST;
        }
        buffer_append(output, bytes_of(frame, (size_t)size));
    } while (size > 0 && output->size < HTTP2_WRITE_SIZE);

    if (output->size >= HTTP2_WRITE_SIZE) {
        return PRODUCED_SOME;
    }
    bool alive = nghttp2_session_want_read(session) || nghttp2_session_want_write(session);
    return alive ? PRODUCED_ALL : PRODUCED_LAST;
}
