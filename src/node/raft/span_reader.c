#include "node/raft/span_reader.h"

#include "base/memory.h"
#include "node/raft/group.h"

void span_reader_free(struct span_reader *reader)
{
    free(reader->entries);
    buffer_free(&reader->contents);
    *reader = (struct span_reader){0};
}

/* A later group of the span overwrites the entries that it replaced. */
static bool decode_group(struct span_reader *reader, const struct span *span, struct bytes body)
{
    struct reader input = reader_of(body);
    uint64_t index = group_decode(&input).index;
    if (input.failed || index < span->first_index) {
        return false;
    }
    for (; reader_has_more(&input) && index < span->end_index; index++) {
        reader->entries[index - span->first_index] = group_decode_entry(&input);
    }
    return !input.failed;
}

bool span_reader_load(struct span_reader *reader, struct disk *disk, const struct span *span,
                      struct status *status)
{
    const struct extent *extent = &span->extent;
    if (!segment_read(disk, extent, &reader->contents, status)) {
        return false;
    }
    reader->entries = memory_grow(reader->entries, &reader->capacity,
                                  span->end_index - span->first_index, sizeof *reader->entries);
    for (size_t done = 0; done < extent->size;) {
        struct bytes rest = bytes_skip(buffer_bytes(&reader->contents), done);
        struct bytes body;
        if (!frame_parse(rest, extent->segment, extent->offset + done, &body) ||
            !decode_group(reader, span, body)) {
            return segment_fail_damaged(disk, extent->segment.number, "is damaged", status);
        }
        done += FRAME_HEADER_SIZE + body.size;
    }
    return true;
}
