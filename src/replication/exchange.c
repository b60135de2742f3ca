#include "replication/exchange.h"

void pull_encode(const struct pull *pull, struct buffer *output)
{
    buffer_put_varint(output, pull->serial);
    log_place_encode(pull->first, output);
    progress_encode(&pull->acknowledgement, output);
}

void pull_decode(struct reader *reader, struct pull *pull)
{
    pull->serial = reader_varint(reader);
    pull->first = log_place_decode(reader);
    progress_decode(reader, &pull->acknowledgement);
}

void parcel_put_record(struct buffer *delivery, uint32_t source_id, struct bytes record)
{
    buffer_put_varint(delivery, source_id);
    buffer_put_bytes(delivery, record);
}

void parcel_put_acknowledgement(struct buffer *delivery, uint32_t cluster_id,
                                const struct progress *acknowledgement)
{
    parcel_put_record(delivery, cluster_id, BYTES_EMPTY);
    progress_encode(acknowledgement, delivery);
}

bool parcel_next(struct reader *delivery, struct parcel *parcel)
{
    if (!reader_has_more(delivery)) {
        return false;
    }
    parcel->cluster_id = (uint32_t)reader_bounded(delivery, MAX_CLUSTER_ID);
    parcel->record = reader_bytes(delivery);
    if (parcel->record.size == 0) {
        progress_decode(delivery, &parcel->acknowledgement);
    }
    return !delivery->failed;
}
