#include "base/metrics.h"
#include "tests/support/test.h"

static size_t bucket_of(int64_t micros)
{
    struct histogram histogram = {0};
    histogram_add(&histogram, micros);
    cr_assert_eq(histogram_count(&histogram), 1);
    cr_assert_eq(histogram.sum_micros, (uint64_t)micros);
    size_t bucket = 0;
    while (histogram.counts[bucket] == 0) {
        bucket++;
    }
    return bucket;
}

TEST(metrics, a_bucket_includes_its_bound)
{
    cr_assert_eq(bucket_of(0), 0);
    for (size_t bucket = 0; bucket + 1 < HISTOGRAM_BUCKET_COUNT; bucket++) {
        cr_assert_eq(bucket_of(histogram_bound(bucket)), bucket);
        cr_assert_eq(bucket_of(histogram_bound(bucket) + 1), bucket + 1);
    }
    cr_assert_eq(bucket_of(INT64_MAX), HISTOGRAM_BUCKET_COUNT - 1);
}

TEST(metrics, traffic_sums_all_methods_and_excuses_the_mistakes_of_callers)
{
    struct metrics metrics = {0};
    struct method_meter *read = metrics_meter(&metrics, "grpc", "Read");
    cr_assert_eq(metrics_meter(&metrics, "grpc", "Read"), read);
    cr_assert_neq(metrics_meter(&metrics, "other", "Read"), read);
    method_meter_add(read, STATUS_OK, 10);
    method_meter_add(read, STATUS_NOT_FOUND, 200);
    method_meter_add(metrics_meter(&metrics, "grpc", "Write"), STATUS_UNAVAILABLE, 3000);

    struct traffic traffic = metrics_traffic(&metrics);
    cr_assert_eq(histogram_count(&traffic.durations), 3);
    cr_assert_eq(traffic.durations.sum_micros, 3210);
    cr_assert_eq(traffic.fault_count, 1);
    metrics_free(&metrics);
}
