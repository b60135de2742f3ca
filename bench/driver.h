/* driver.h: operations in the words of one API. */
#ifndef ROWBOAT_BENCH_DRIVER_H
#define ROWBOAT_BENCH_DRIVER_H

#include "base/buffer.h"
#include "bench/operation.h"
#include "bench/transport.h"

struct driver_method {
    const char *path; /* NULL if the API has no such operation. */
    void (*encode)(const struct operation *operation, struct buffer *request);
    /* Takes each message of the response. */
    void (*check)(const struct operation *operation, struct bytes response, struct answer *answer);
};

struct driver {
    const char *name;
    const struct transport *transport;
    struct driver_method methods[OPERATION_KIND_COUNT];
};

extern const struct driver BIGTABLE_DRIVER;
extern const struct driver ETCD_DRIVER;
extern const struct driver TABLESTORE_DRIVER;

/* The check for a response that says nothing but that the call worked. */
static inline void check_acknowledgement(const struct operation *operation, struct bytes response,
                                         struct answer *answer)
{
    (void)operation;
    (void)response;
    answer_count(answer, true);
}

#endif
