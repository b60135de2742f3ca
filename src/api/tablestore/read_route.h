/* read_route.h: takes a read to the cluster that owns its table. */
#ifndef ROWBOAT_API_TABLESTORE_READ_ROUTE_H
#define ROWBOAT_API_TABLESTORE_READ_ROUTE_H

#include "api/tablestore/exchange.h"

/* Each stands for a function of readers.h. The numbers are sent. */
enum read_kind {
    READ_ONE_ROW = 0,
    READ_LISTED_ROWS = 1,
    READ_ROW_RANGE = 2,
    READ_SPLIT_POINTS = 3,
    READ_LAST = READ_SPLIT_POINTS,
};

/* Lives as long as the exchange. `exchange->state` points at it while the read is under way. */
struct read {
    enum read_kind kind;
    ProtobufCBinaryData table_name;
    const ProtobufCMessage *request;
    exchange_continuation *done; /* Gets the response, perhaps before read_route() returns. */
};

void read_route(struct exchange *exchange, struct read *read);

/* For reads that other clusters send here. The context is the node. */
query_handler read_route_answer;

#endif
