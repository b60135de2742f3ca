import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;

/** YCSB's core workloads. An operation fails if its answer is wrong. */
final class Workloads {
    private static final double ZIPFIAN_EXPONENT = 0.99;
    private static final int LONGEST_SCAN = 100;

    private final Store store;
    private final long filledCount;
    private final long lastFilledPosition;

    private long nextNumber;
    private final TreeSet<Long> unacknowledged = new TreeSet<>();

    Workloads(Store store, long filledCount) {
        this.store = store;
        this.filledCount = filledCount;
        long last = Long.MIN_VALUE;
        for (long number = 0; number < filledCount; number++) {
            last = Math.max(last, store.position(Rows.key(number)));
        }
        lastFilledPosition = last;
    }

    CompletionStage<?> start(String workload) {
        int percent = ThreadLocalRandom.current().nextInt(100);
        return switch (workload) {
            case "fill" -> insert();
            case "ycsb-a" -> percent < 50 ? read(popularKey()) : update(popularKey());
            case "ycsb-b" -> percent < 95 ? read(popularKey()) : update(popularKey());
            case "ycsb-c" -> read(popularKey());
            case "ycsb-d" -> percent < 95 ? read(recentKey()) : insert();
            case "ycsb-e" -> percent < 95 ? scan(popularKey()) : insert();
            case "ycsb-f" -> percent < 50 ? read(popularKey()) : readThenUpdate(popularKey());
            default -> throw new IllegalArgumentException("there is no workload " + workload);
        };
    }

    /** The same approximation as in workload.c. */
    private static long zipfianRank(long count) {
        double power = 1 - ZIPFIAN_EXPONENT;
        double point = ThreadLocalRandom.current().nextDouble(Math.pow(0.5, power), Math.pow(count + 0.5, power));
        return Math.min((long) (Math.pow(point, 1 / power) - 0.5), count - 1);
    }

    private String popularKey() {
        return Rows.key(zipfianRank(filledCount));
    }

    private String recentKey() {
        long count = countWithoutGaps();
        return Rows.key(count - 1 - zipfianRank(count));
    }

    private synchronized long countWithoutGaps() {
        return unacknowledged.isEmpty() ? nextNumber : unacknowledged.first();
    }

    private synchronized long claimNumber() {
        unacknowledged.add(nextNumber);
        return nextNumber++;
    }

    private synchronized void acknowledge(long number) {
        unacknowledged.remove(number);
    }

    private CompletionStage<?> insert() {
        long number = claimNumber();
        return store.insert(Rows.row(Rows.key(number))).thenRun(() -> acknowledge(number));
    }

    private CompletionStage<?> read(String key) {
        return store.read(key).thenAccept(row -> Rows.check(row, key));
    }

    private CompletionStage<?> update(String key) {
        int field = ThreadLocalRandom.current().nextInt(Store.FIELD_COUNT);
        return store.update(key, field, Rows.value(key, field));
    }

    private CompletionStage<?> readThenUpdate(String key) {
        return read(key).thenCompose(ignored -> update(key));
    }

    private CompletionStage<?> scan(String key) {
        int limit = ThreadLocalRandom.current().nextInt(1, LONGEST_SCAN + 1);
        return store.scan(key, limit).thenAccept(rows -> checkScan(rows, key, limit));
    }

    private void checkScan(List<Store.Row> rows, String firstKey, int limit) {
        Rows.require(!rows.isEmpty() && rows.get(0).key().equals(firstKey), "a scan lacks its first row");
        long position = Long.MIN_VALUE;
        for (var row : rows) {
            Rows.check(row, row.key());
            long previous = position;
            position = store.position(row.key());
            Rows.require(position > previous, "a scan is out of order");
        }
        boolean reachedEnd = rows.size() < limit && position >= lastFilledPosition;
        Rows.require(rows.size() == limit || reachedEnd, "a scan has the wrong number of rows");
    }
}
