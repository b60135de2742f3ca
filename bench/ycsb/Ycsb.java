import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/**
 * Usage: Ycsb bigtable|cassandra HOST PORT ROWS IN_FLIGHT
 *
 * <p>Creates a table. Then runs each line of input, "WORKLOAD SECONDS", and prints a line of JSON as
 * `load` does. One process serves all turns, so that its code stays compiled. An error ends it.
 */
public final class Ycsb {
    private static final long PATIENCE_SECONDS = 600;

    public static void main(String[] arguments) {
        try {
            serve(arguments);
            System.exit(0); // The clients have threads of their own.
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }

    private static void serve(String[] arguments) throws Exception {
        var host = arguments[1];
        int port = Integer.parseInt(arguments[2]);
        long rowCount = Long.parseLong(arguments[3]);
        int inFlight = Integer.parseInt(arguments[4]);
        var store = arguments[0].equals("cassandra") ? new CassandraStore(host, port) : new BigtableStore(host, port);
        var workloads = new Workloads(store, rowCount);

        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            var words = line.split(" ");
            Supplier<CompletionStage<?>> operations = () -> workloads.start(words[0]);
            var turn = words[0].equals("fill")
                    ? new Turn(operations, PATIENCE_SECONDS, rowCount)
                    : new Turn(operations, Long.parseLong(words[1]), Long.MAX_VALUE);
            System.out.println(turn.run(inFlight));
        }
    }

    /** Keeps operations in flight until the time is up or so many have started. */
    private static final class Turn {
        private final Supplier<CompletionStage<?>> operations;
        private final long seconds;
        private final long startNanos = System.nanoTime();
        private final LongStream.Builder latencies = LongStream.builder();
        private final CompletableFuture<Void> finished = new CompletableFuture<>();
        private long unstartedCount;
        private int busyCount;

        Turn(Supplier<CompletionStage<?>> operations, long seconds, long limit) {
            this.operations = operations;
            this.seconds = seconds;
            unstartedCount = limit;
        }

        String run(int inFlight) throws Exception {
            busyCount = inFlight;
            for (int slot = 0; slot < inFlight; slot++) {
                startNext();
            }
            finished.get(seconds + PATIENCE_SECONDS, TimeUnit.SECONDS);
            long elapsedMicros = microsSince(startNanos);
            long[] sorted = latencies.build().sorted().toArray();
            return "{\"operations\": %s, \"elapsed_micros\": %s, \"p50_micros\": %s, \"p99_micros\": %s}"
                    .formatted(sorted.length, elapsedMicros, sorted[sorted.length / 2], sorted[(int) (sorted.length * 0.99)]);
        }

        private void startNext() {
            if (!claimOperation()) {
                return;
            }
            long nanos = System.nanoTime();
            operations.get()
                    .thenRun(() -> {
                        record(microsSince(nanos));
                        startNext();
                    })
                    .exceptionally(error -> {
                        finished.completeExceptionally(error);
                        return null;
                    });
        }

        /** If there is none to start, the caller's slot is done. */
        private synchronized boolean claimOperation() {
            if (microsSince(startNanos) < TimeUnit.SECONDS.toMicros(seconds) && unstartedCount-- > 0) {
                return true;
            }
            if (--busyCount == 0) {
                finished.complete(null);
            }
            return false;
        }

        private synchronized void record(long micros) {
            latencies.add(micros);
        }

        private static long microsSince(long nanos) {
            return (System.nanoTime() - nanos) / 1000;
        }
    }
}
