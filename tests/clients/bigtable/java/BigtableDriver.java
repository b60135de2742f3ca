import static com.google.cloud.bigtable.data.v2.models.Filters.FILTERS;

import com.google.api.gax.rpc.ApiException;
import com.google.api.gax.rpc.StatusCode.Code;
import com.google.cloud.bigtable.admin.v2.*;
import com.google.cloud.bigtable.admin.v2.models.*;
import com.google.cloud.bigtable.data.v2.*;
import com.google.cloud.bigtable.data.v2.models.*;
import com.google.cloud.bigtable.data.v2.stub.metrics.NoopMetricsProvider;
import com.google.protobuf.ByteString;
import com.google.zetasketch.HyperLogLogPlusPlus;
import java.io.IOException;
import java.util.*;
import java.util.concurrent.*;
import java.util.logging.*;

/** Drives Rowboat with Bigtable's official Java client, and reads its sketches with ZetaSketch. */
public class BigtableDriver {
    private static final String PROJECT = "test-project";
    private static final String INSTANCE = "java-driver";
    private static final String TABLE_ID = "things";
    private static final TableId TABLE = TableId.of(TABLE_ID);

    private final BigtableTableAdminClient admin;
    private final BigtableDataClient first;
    private final BigtableDataClient second;

    private BigtableDriver(BigtableTableAdminClient admin, BigtableDataClient first, BigtableDataClient second) {
        this.admin = admin;
        this.first = first;
        this.second = second;
    }

    public static void main(String[] arguments) throws Exception {
        Objects.requireNonNull(System.getenv("BIGTABLE_EMULATOR_HOST"));
        createProfiles();
        try (var admin = BigtableTableAdminClient.create(PROJECT, INSTANCE);
                var first = BigtableDataClient.create(settings("cluster-1").build());
                var second = BigtableDataClient.create(settings("cluster-2").build())) {
            var driver = new BigtableDriver(admin, first, second);
            driver.createTable();
            driver.writeSimply();
            driver.incrementAndAppend();
            driver.writeConditionally();
            driver.writeBatchAndRead();
            driver.useView();
            driver.addInBothClusters();
            driver.countDistinct(100); // A sparse sketch.
            driver.countDistinct(90_000); // A dense one.
            driver.loadUnderFlowControl();
        }
        System.out.println("ok");
    }

    /** Each cluster gets a profile of the same name. */
    private static void createProfiles() throws IOException {
        try (var instances = BigtableInstanceAdminClient.create(PROJECT)) {
            for (var cluster : instances.listClusters(INSTANCE)) {
                instances.createAppProfile(CreateAppProfileRequest.of(INSTANCE, cluster.getId())
                        .setRoutingPolicy(AppProfile.SingleClusterRoutingPolicy.of(cluster.getId(), true))
                        .setIgnoreWarnings(true));
            }
        }
    }

    private static BigtableDataSettings.Builder settings(String profile) {
        return BigtableDataSettings.newBuilder()
                .setProjectId(PROJECT)
                .setInstanceId(INSTANCE)
                .setAppProfileId(profile)
                .setMetricsProvider(NoopMetricsProvider.INSTANCE)
                .disableInternalMetrics();
    }

    private void createTable() {
        admin.createTable(CreateTableRequest.of(TABLE_ID)
                .addFamily("cf", GCRules.GCRULES.maxVersions(1))
                .addFamily("sum", Type.int64Sum())
                .addFamily("hll", Type.int64Hll()));
    }

    private void writeSimply() {
        var large = "x".repeat(5 << 20); // More than Rowboat puts in one response.
        first.mutateRow(RowMutation.create(TABLE, "simple").setCell("cf", "large", large));
        expect(value(first, "simple").toStringUtf8().equals(large), true);
        expectRefusal(Code.NOT_FOUND,
                () -> first.mutateRow(RowMutation.create(TABLE, "simple").setCell("missing", "", "")));
    }

    private void incrementAndAppend() {
        var rules = ReadModifyWriteRow.create(TABLE, "rules").increment("cf", "count", 21).append("cf", "text", "ab");
        first.readModifyWriteRow(rules);
        var cells = first.readModifyWriteRow(rules).getCells();
        expect(number(cells.get(0).getValue()), 42L);
        expect(cells.get(1).getValue().toStringUtf8(), "abab");
    }

    private void writeConditionally() {
        for (var claimant : List.of("early", "late")) {
            var claim = ConditionalRowMutation.create(TABLE, "claim")
                    .condition(FILTERS.qualifier().exactMatch("owner"))
                    .otherwise(Mutation.create().setCell("cf", "owner", claimant));
            expect(first.checkAndMutateRow(claim), claimant.equals("late"));
        }
        expect(value(first, "claim").toStringUtf8(), "early");
    }

    private void writeBatchAndRead() {
        var batch = BulkMutation.create(TABLE);
        for (int index = 100; index < 1000; index++) {
            batch.add(entry("batch-" + index));
        }
        first.bulkMutateRows(batch);
        expect(keys(Query.create(TABLE).prefix("batch-")).size(), 900);
        expect(keys(Query.create(TABLE).prefix("batch-12").reversed(true).limit(2)), List.of("batch-129", "batch-128"));
        expect(keys(Query.create(TABLE).filter(FILTERS.key().regex(".*[12]00"))), List.of("batch-100", "batch-200"));
        expect(first.readRow(TABLE, "absent"), null);
    }

    private void useView() {
        var subset = SubsetView.create()
                .addRowPrefix("in")
                .setFamilySubsets("cf", FamilySubsets.create().addQualifier("open"));
        admin.createAuthorizedView(CreateAuthorizedViewRequest.of(TABLE_ID, "view").setAuthorizedViewType(subset));
        var view = AuthorizedViewId.of(TABLE_ID, "view");
        first.mutateRow(RowMutation.create(view, "inside").setCell("cf", "open", "value"));
        expectRefusal(Code.PERMISSION_DENIED,
                () -> first.mutateRow(RowMutation.create(view, "outside").setCell("cf", "open", "value")));
        expect(keys(Query.create(view)), List.of("inside"));
    }

    private void addInBothClusters() {
        first.mutateRow(RowMutation.create(TABLE, "total").addToCell("sum", "total", 0, 40));
        second.mutateRow(RowMutation.create(TABLE, "total").addToCell("sum", "total", 0, 2));
        admin.awaitReplication(TABLE_ID);
        expect(number(value(first, "total")), 42L);
        expect(number(value(second, "total")), 42L);
    }

    /** Rowboat's sketch must estimate as ZetaSketch's own does, and the two must merge as equals. */
    private void countDistinct(int count) {
        var key = "distinct-" + count;
        var inputs = RowMutation.create(TABLE, key);
        var local = new HyperLogLogPlusPlus.Builder().buildForLongs();
        for (long input = 0; input < count; input++) {
            inputs.addToCell("hll", "seen", 0, input);
            local.add(input);
        }
        first.mutateRow(inputs);
        var stored = HyperLogLogPlusPlus.forProto(value(first, key).toByteArray());
        expect(stored.result(), local.result());
        var standardError = 1.04 / Math.sqrt(1 << stored.getNormalPrecision());
        expect(Math.abs(stored.result() - count) <= 3 * standardError * count, true);

        var state = ByteString.copyFrom(local.serializeToByteArray());
        first.mutateRow(RowMutation.create(TABLE, key).mergeToCell("hll", "seen", 0, state));
        var merged = HyperLogLogPlusPlus.forProto(value(first, key).toByteArray());
        expect(merged.result(), local.result());
        expect(merged.numValues(), 2L * count);
    }

    /** The client shows its limiter only in its log. An idle node must make it raise the rate. */
    private void loadUnderFlowControl() throws IOException, InterruptedException {
        var raised = new CountDownLatch(1);
        var log = Logger.getLogger("com.google.cloud.bigtable.data.v2.stub.RateLimitingServerStreamingCallable");
        log.setLevel(Level.ALL);
        log.setFilter(record -> {
            if (record.getMessage().contains("max rate from 10.0 to 13.0")) {
                raised.countDown();
            }
            return false;
        });
        int sent = 0;
        try (var client = BigtableDataClient.create(settings("cluster-1").setBulkMutationFlowControl(true).build());
                var batcher = client.newBulkMutationBatcher(TABLE)) {
            while (sent < 600 && raised.getCount() > 0) { // The limiter allows ten calls a second.
                batcher.add(entry("paced-" + sent++));
                batcher.flush();
            }
        }
        expect(raised.getCount(), 0L);
        expect(keys(Query.create(TABLE).prefix("paced-")).size(), sent);
    }

    private static RowMutationEntry entry(String key) {
        return RowMutationEntry.create(key).setCell("cf", "open", "value");
    }

    private List<String> keys(Query query) {
        return first.readRows(query).stream().map(row -> row.getKey().toStringUtf8()).toList();
    }

    private static ByteString value(BigtableDataClient client, String key) {
        return client.readRow(TABLE, key).getCells().get(0).getValue();
    }

    private static long number(ByteString value) {
        return value.asReadOnlyByteBuffer().getLong();
    }

    private static void expect(Object actual, Object expected) {
        if (!Objects.equals(actual, expected)) {
            throw new AssertionError("got " + actual + ", expected " + expected);
        }
    }

    private static void expectRefusal(Code code, Runnable call) {
        try {
            call.run();
        } catch (ApiException refusal) {
            expect(refusal.getStatusCode().getCode(), code);
            return;
        }
        throw new AssertionError("expected " + code);
    }
}
