#include "base/metrics.h"

#include <string.h>

#include "base/memory.h"

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKET_COUNT; bucket++) {
        count += histogram->counts[bucket];
    }
    return count;
}

static void histogram_merge(struct histogram *total, const struct histogram *part)
{
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKET_COUNT; bucket++) {
        total->counts[bucket] += part->counts[bucket];
    }
    total->sum_micros += part->sum_micros;
}

struct method_meter *metrics_meter(struct metrics *metrics, const char *protocol,
                                   const char *method)
{
    struct method_meter *meter;
    SLIST_FOREACH (meter, &metrics->methods, link) {
        if (strcmp(meter->protocol, protocol) == 0 && strcmp(meter->method, method) == 0) {
            return meter;
        }
    }
    meter = NEW(struct method_meter);
    meter->protocol = protocol;
    meter->method = method;
    SLIST_INSERT_HEAD(&metrics->methods, meter, link);
    return meter;
}

/* packaging/alerts.yml names the same codes. */
static bool is_fault(enum status_code code)
{
    return code == STATUS_UNKNOWN || code == STATUS_DEADLINE_EXCEEDED ||
           code == STATUS_RESOURCE_EXHAUSTED || code == STATUS_INTERNAL ||
           code == STATUS_UNAVAILABLE || code == STATUS_DATA_LOSS;
}

struct traffic metrics_traffic(const struct metrics *metrics)
{
    struct traffic traffic = {0};
    const struct method_meter *meter;
    SLIST_FOREACH (meter, &metrics->methods, link) {
        for (size_t code = 0; code < STATUS_CODE_COUNT; code++) {
            histogram_merge(&traffic.durations, &meter->by_code[code]);
            if (is_fault((enum status_code)code)) {
                traffic.fault_count += histogram_count(&meter->by_code[code]);
            }
        }
    }
    return traffic;
}

void metrics_free(struct metrics *metrics)
{
    while (!SLIST_EMPTY(&metrics->methods)) {
        struct method_meter *meter = SLIST_FIRST(&metrics->methods);
        SLIST_REMOVE_HEAD(&metrics->methods, link);
        free(meter);
    }
}
