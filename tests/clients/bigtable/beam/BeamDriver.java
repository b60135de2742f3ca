import com.google.bigtable.v2.Mutation;
import com.google.bigtable.v2.Row;
import com.google.cloud.bigtable.admin.v2.BigtableTableAdminClient;
import com.google.cloud.bigtable.admin.v2.models.CreateTableRequest;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.gcp.auth.NoopCredentialFactory;
import org.apache.beam.sdk.extensions.gcp.options.GcpOptions;
import org.apache.beam.sdk.io.gcp.bigtable.BigtableIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.*;
import org.apache.beam.sdk.values.KV;

/** Writes a table with Apache Beam's BigtableIO, and reads it back in splits. */
public class BeamDriver {
    private static final String HOST = Objects.requireNonNull(System.getenv("BIGTABLE_EMULATOR_HOST"));
    private static final String PROJECT = "test-project";
    private static final String INSTANCE = "beam-driver";
    private static final String TABLE = "numbers";
    private static final int ROW_COUNT = 2000;

    public static void main(String[] arguments) throws IOException {
        try (var admin = BigtableTableAdminClient.create(PROJECT, INSTANCE)) {
            admin.createTable(CreateTableRequest.of(TABLE).addFamily("cf").addSplit(ByteString.copyFromUtf8("5")));
        }
        var numbers = IntStream.range(0, ROW_COUNT).mapToObj(Integer::toString).toList();
        write(numbers);
        expectRows(numbers);
        System.out.println("ok");
    }

    private static Pipeline createPipeline() {
        var options = PipelineOptionsFactory.as(GcpOptions.class);
        options.setProject(PROJECT);
        options.setCredentialFactoryClass(NoopCredentialFactory.class);
        return Pipeline.create(options);
    }

    private static void write(List<String> numbers) {
        var pipeline = createPipeline();
        pipeline.apply(Create.of(numbers))
                .apply(MapElements.via(new ToMutation()))
                .apply(BigtableIO.write()
                        .withProjectId(PROJECT)
                        .withInstanceId(INSTANCE)
                        .withTableId(TABLE)
                        .withEmulator(HOST));
        pipeline.run().waitUntilFinish();
    }

    private static void expectRows(List<String> numbers) {
        var pipeline = createPipeline();
        var values = pipeline.apply(BigtableIO.read()
                        .withProjectId(PROJECT)
                        .withInstanceId(INSTANCE)
                        .withTableId(TABLE)
                        .withEmulator(HOST))
                .apply(MapElements.via(new ToValue()));
        PAssert.that(values).containsInAnyOrder(numbers);
        pipeline.run().waitUntilFinish();
    }

    static class ToMutation extends SimpleFunction<String, KV<ByteString, Iterable<Mutation>>> {
        @Override
        public KV<ByteString, Iterable<Mutation>> apply(String number) {
            var bytes = ByteString.copyFromUtf8(number);
            var cell = Mutation.SetCell.newBuilder().setFamilyName("cf").setValue(bytes);
            return KV.of(bytes, List.of(Mutation.newBuilder().setSetCell(cell).build()));
        }
    }

    static class ToValue extends SimpleFunction<Row, String> {
        @Override
        public String apply(Row row) {
            return row.getFamilies(0).getColumns(0).getCells(0).getValue().toStringUtf8();
        }
    }
}
