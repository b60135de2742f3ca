#include "replication/stream.h"

#include "replication/exchange.h"
#include "replication/record.h"

struct fetched_record {
    TAILQ_ENTRY(fetched_record) link;
    uint32_t source_id;
    uint64_t position;
    struct progress after;
    size_t size;
    uint8_t encoded[];
};

static uint64_t applied_position(const struct stream *stream, const struct ledger *ledger)
{
    return progress_position(ledger_applied(ledger), stream->origin_id);
}

void stream_init(struct stream *stream, uint32_t origin_id, const struct ledger *ledger)
{
    *stream = (struct stream){.origin_id = origin_id};
    TAILQ_INIT(&stream->records);
    stream->next_position = applied_position(stream, ledger) + 1;
}

static void drop_through(struct stream *stream, uint64_t position)
{
    struct fetched_record *fetched;
    struct fetched_record *next;
    TAILQ_FOREACH_SAFE (fetched, &stream->records, link, next) {
        if (fetched->position > position) {
            return;
        }
        TAILQ_UNLINK(&stream->records, fetched, link);
        stream->size -= fetched->size;
        free(fetched);
    }
}

void stream_free(struct stream *stream)
{
    drop_through(stream, UINT64_MAX);
}

bool stream_add_record(struct stream *stream, uint32_t source_id, struct bytes encoded)
{
    struct record record;
    if (!record_decode(encoded, &record) || record.place.origin_id != stream->origin_id ||
        record.place.position != stream->next_position || !record_is_valid(&record)) {
        return false;
    }
    struct fetched_record *fetched = memory_allocate(sizeof *fetched + encoded.size);
    fetched->source_id = source_id;
    fetched->position = stream->next_position++;
    fetched->after = record.after;
    fetched->size = encoded.size;
    bytes_copy_to(fetched->encoded, encoded);
    TAILQ_INSERT_TAIL(&stream->records, fetched, link);
    stream->size += encoded.size;
    return true;
}

static bool is_news(const struct stream *stream, const struct ledger *ledger,
                    const struct progress *acknowledgement)
{
    return !ledger_covers(ledger, &ledger_find(ledger, stream->origin_id)->seen, acknowledgement);
}

void stream_begin_packing(struct stream *stream, const struct ledger *ledger)
{
    uint64_t applied = applied_position(stream, ledger);
    drop_through(stream, applied);
    const struct fetched_record *first = TAILQ_FIRST(&stream->records);
    if (first == NULL || !ledger_is_member(ledger, first->source_id)) {
        stream_free(stream);
        stream->next_position = applied + 1;
    }
    stream->unpacked = TAILQ_FIRST(&stream->records);

    /* An expelled cluster may name records that no member has, and that will never come. */
    bool may_never_count = !ledger_is_member(ledger, stream->origin_id);
    if (may_never_count || !is_news(stream, ledger, &stream->acknowledgement)) {
        stream->acknowledgement = stream->newest_acknowledgement;
    }
}

bool stream_pack_record(struct stream *stream, const struct ledger *ledger,
                        struct progress *applied, struct buffer *delivery)
{
    const struct fetched_record *fetched = stream->unpacked;
    if (fetched == NULL || !ledger_covers(ledger, applied, &fetched->after)) {
        return false;
    }
    parcel_put_record(delivery, fetched->source_id, bytes_of(fetched->encoded, fetched->size));
    progress_raise(applied, (struct log_place){stream->origin_id, fetched->position});
    stream->unpacked = TAILQ_NEXT(fetched, link);
    return true;
}

void stream_pack_acknowledgement(const struct stream *stream, const struct ledger *ledger,
                                 const struct progress *applied, struct buffer *delivery)
{
    const struct progress *chosen = &stream->newest_acknowledgement;
    if (!ledger_covers(ledger, applied, chosen)) {
        chosen = &stream->acknowledgement;
    }
    if (ledger_covers(ledger, applied, chosen) && is_news(stream, ledger, chosen)) {
        parcel_put_acknowledgement(delivery, stream->origin_id, chosen);
    }
}
