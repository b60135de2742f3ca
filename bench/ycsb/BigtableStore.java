import com.google.api.core.ApiFuture;
import com.google.cloud.bigtable.admin.v2.BigtableTableAdminClient;
import com.google.cloud.bigtable.admin.v2.BigtableTableAdminSettings;
import com.google.cloud.bigtable.admin.v2.models.CreateTableRequest;
import com.google.cloud.bigtable.data.v2.BigtableDataClient;
import com.google.cloud.bigtable.data.v2.BigtableDataSettings;
import com.google.cloud.bigtable.data.v2.models.Query;
import com.google.cloud.bigtable.data.v2.models.Range.ByteStringRange;
import com.google.cloud.bigtable.data.v2.models.RowMutation;
import com.google.cloud.bigtable.data.v2.models.TableId;
import com.google.cloud.bigtable.data.v2.stub.metrics.NoopMetricsProvider;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Context;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;

/** A field is a column. Its one timestamp makes a write replace the last, as in Cassandra. */
final class BigtableStore implements Store {
    private static final String PROJECT = "rowboat";
    private static final String INSTANCE = "ycsb";
    private static final String TABLE_ID = "rows";
    private static final TableId TABLE = TableId.of(TABLE_ID);
    private static final String FAMILY = "a";
    private static final long TIMESTAMP = 1000;
    private static final List<ByteString> QUALIFIERS =
            IntStream.range(0, FIELD_COUNT).mapToObj(field -> ByteString.copyFromUtf8("field" + field)).toList();

    private final BigtableDataClient client;

    BigtableStore(String host, int port) throws IOException {
        var adminSettings = BigtableTableAdminSettings.newBuilderForEmulator(host, port)
                .setProjectId(PROJECT)
                .setInstanceId(INSTANCE);
        try (var admin = BigtableTableAdminClient.create(adminSettings.build())) {
            admin.createTable(CreateTableRequest.of(TABLE_ID).addFamily(FAMILY));
        }
        var settings = BigtableDataSettings.newBuilderForEmulator(host, port)
                .setProjectId(PROJECT)
                .setInstanceId(INSTANCE)
                .setMetricsProvider(NoopMetricsProvider.INSTANCE)
                .disableInternalMetrics();
        // Callbacks run on the network's threads, as those of Cassandra's driver do.
        var channels = settings.stubSettings().getTransportChannelProvider();
        settings.stubSettings().setTransportChannelProvider(channels.withExecutor(MoreExecutors.directExecutor()));
        client = BigtableDataClient.create(settings.build());
    }

    @Override
    public long position(String key) {
        return Rows.hashIn(key);
    }

    @Override
    public CompletionStage<?> insert(Row row) {
        var mutation = RowMutation.create(TABLE, row.key());
        for (int field = 0; field < FIELD_COUNT; field++) {
            setField(mutation, field, row.fields().get(field));
        }
        return stage(client.mutateRowAsync(mutation));
    }

    @Override
    public CompletionStage<?> update(String key, int field, ByteBuffer value) {
        return stage(client.mutateRowAsync(setField(RowMutation.create(TABLE, key), field, value)));
    }

    @Override
    public CompletionStage<Row> read(String key) {
        return stage(client.readRowAsync(TABLE, key)).thenApply(row -> row == null ? null : convert(row));
    }

    @Override
    public CompletionStage<List<Row>> scan(String firstKey, int limit) {
        var query = Query.create(TABLE).range(ByteStringRange.unbounded().startClosed(firstKey)).limit(limit);
        return stage(client.readRowsCallable().all().futureCall(query))
                .thenApply(rows -> rows.stream().map(BigtableStore::convert).toList());
    }

    private static RowMutation setField(RowMutation mutation, int field, ByteBuffer value) {
        return mutation.setCell(FAMILY, QUALIFIERS.get(field), TIMESTAMP, UnsafeByteOperations.unsafeWrap(value));
    }

    private static Row convert(com.google.cloud.bigtable.data.v2.models.Row row) {
        var fields = row.getCells().stream().map(cell -> cell.getValue().asReadOnlyByteBuffer());
        return new Row(row.getKey().toStringUtf8(), fields.toList());
    }

    private static <T> CompletionStage<T> stage(ApiFuture<T> future) {
        var stage = new CompletableFuture<T>();
        // The next call starts in this listener, and would make the chain of contexts ever longer.
        future.addListener(Context.ROOT.wrap(() -> {
            try {
                stage.complete(future.get());
            } catch (ExecutionException | InterruptedException error) {
                stage.completeExceptionally(error);
            }
        }), Runnable::run);
        return stage;
    }
}
