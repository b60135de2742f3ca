/* metrics.h: what a node counts and times. Recording is a few additions, on the loop. */
#ifndef ROWBOAT_BASE_METRICS_H
#define ROWBOAT_BASE_METRICS_H

#include "base/containers.h"
#include "base/status.h"

enum {
    HISTOGRAM_FIRST_BOUND_BITS = 5,
    HISTOGRAM_BUCKET_COUNT = 21, /* Bounds double from 32 us to 17 s. The last bucket has none. */
};

/* Of durations. A zeroed histogram is empty. */
struct histogram {
    uint64_t counts[HISTOGRAM_BUCKET_COUNT];
    uint64_t sum_micros;
};

/* The requests of one method, by how they ended. */
struct method_meter {
    const char *protocol;
    const char *method;
    struct histogram by_code[STATUS_CODE_COUNT];
    SLIST_ENTRY(method_meter) link;
};

/* Zeroed metrics are empty. */
struct metrics {
    SLIST_HEAD(, method_meter) methods;
    struct histogram log_syncs;
    struct histogram flushes;
};

/* The requests of all methods together. */
struct traffic {
    struct histogram durations;
    uint64_t fault_count; /* Of those that failed through no fault of the caller. */
};

/* The longest duration in a bucket other than the last. */
static inline int64_t histogram_bound(size_t bucket)
{
    return INT64_C(1) << (HISTOGRAM_FIRST_BOUND_BITS + bucket);
}

static inline void histogram_add(struct histogram *histogram, int64_t micros)
{
    uint64_t just_below = (uint64_t)MAX(micros, histogram_bound(0)) - 1;
    size_t bucket = (size_t)(64 - __builtin_clzll(just_below)) - HISTOGRAM_FIRST_BOUND_BITS;
    histogram->counts[MIN(bucket, HISTOGRAM_BUCKET_COUNT - 1)]++;
    histogram->sum_micros += (uint64_t)micros;
}

uint64_t histogram_count(const struct histogram *histogram);

static inline void method_meter_add(struct method_meter *meter, enum status_code code,
                                    int64_t micros)
{
    histogram_add(&meter->by_code[code], micros);
}

/* Finds or makes a meter. Call it at start, and keep the result, which lasts as long as `metrics`.
 * Borrows the names. */
struct method_meter *metrics_meter(struct metrics *metrics, const char *protocol,
                                   const char *method);

struct traffic metrics_traffic(const struct metrics *metrics);

void metrics_free(struct metrics *metrics);

#endif
