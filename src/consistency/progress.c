#include "consistency/progress.h"

#include "base/assert.h"

/* `count` if the origin is not listed. */
static size_t find(const struct progress *progress, uint32_t origin_id)
{
    size_t index = 0;
    while (index < progress->count && progress->places[index].origin_id != origin_id) {
        index++;
    }
    return index;
}

uint64_t progress_position(const struct progress *progress, uint32_t origin_id)
{
    size_t index = find(progress, origin_id);
    return index < progress->count ? progress->places[index].position : 0;
}

void progress_raise(struct progress *progress, struct log_place place)
{
    size_t index = find(progress, place.origin_id);
    if (index < progress->count) {
        progress->places[index].position = MAX(progress->places[index].position, place.position);
    } else if (place.position > 0) {
        ASSERT(progress->count < MAX_ORIGINS);
        progress->places[progress->count++] = place;
    }
}

void progress_forget(struct progress *progress, uint32_t origin_id)
{
    size_t index = find(progress, origin_id);
    if (index < progress->count) {
        progress->places[index] = progress->places[--progress->count];
    }
}

bool progress_covers(const struct progress *progress, const struct progress *other)
{
    for (size_t index = 0; index < other->count; index++) {
        struct log_place place = other->places[index];
        if (progress_position(progress, place.origin_id) < place.position) {
            return false;
        }
    }
    return true;
}

void log_place_encode(struct log_place place, struct buffer *output)
{
    buffer_put_varint(output, place.origin_id);
    buffer_put_varint(output, place.position);
}

struct log_place log_place_decode(struct reader *reader)
{
    struct log_place place;
    place.origin_id = (uint32_t)reader_bounded(reader, MAX_CLUSTER_ID);
    place.position = reader_bounded(reader, INT64_MAX);
    return place;
}

void progress_encode(const struct progress *progress, struct buffer *output)
{
    buffer_put_varint(output, progress->count);
    for (size_t index = 0; index < progress->count; index++) {
        log_place_encode(progress->places[index], output);
    }
}

void progress_decode(struct reader *reader, struct progress *progress)
{
    progress->count = reader_bounded(reader, MAX_ORIGINS);
    for (size_t index = 0; index < progress->count; index++) {
        progress->places[index] = log_place_decode(reader);
    }
}
