import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.internal.core.metadata.token.Murmur3Token;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;

/** A row is a partition, and a scan follows the token ring, as in YCSB's own binding. */
final class CassandraStore implements Store {
    private static final List<String> FIELDS =
            IntStream.range(0, FIELD_COUNT).mapToObj(field -> "field" + field).toList();

    private final CqlSession session;
    private final TokenMap tokens;
    private final PreparedStatement insert;
    private final List<PreparedStatement> updates;
    private final PreparedStatement read;
    private final PreparedStatement scan;

    CassandraStore(String host, int port) {
        session = CqlSession.builder()
                .addContactPoint(new InetSocketAddress(host, port))
                .withLocalDatacenter("datacenter1")
                .withConfigLoader(DriverConfigLoader.programmaticBuilder()
                        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofMinutes(1))
                        .withDuration(DefaultDriverOption.CONTROL_CONNECTION_TIMEOUT, Duration.ofMinutes(1))
                        .withDuration(DefaultDriverOption.METADATA_SCHEMA_REQUEST_TIMEOUT, Duration.ofMinutes(1))
                        .withDuration(DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT, Duration.ofMinutes(1))
                        .build())
                .build();
        session.execute("CREATE KEYSPACE ycsb WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
        session.execute("CREATE TABLE ycsb.rows (id text PRIMARY KEY, " + String.join(" blob, ", FIELDS) + " blob)");
        tokens = session.getMetadata().getTokenMap().orElseThrow();

        var columns = "id, " + String.join(", ", FIELDS);
        insert = session.prepare("INSERT INTO ycsb.rows (" + columns + ") VALUES (?" + ", ?".repeat(FIELD_COUNT) + ")");
        updates = FIELDS.stream()
                .map(field -> session.prepare("UPDATE ycsb.rows SET " + field + " = ? WHERE id = ?"))
                .toList();
        read = session.prepare("SELECT " + columns + " FROM ycsb.rows WHERE id = ?");
        scan = session.prepare("SELECT " + columns + " FROM ycsb.rows WHERE token(id) >= token(?) LIMIT ?");
    }

    @Override
    public long position(String key) {
        return ((Murmur3Token) tokens.newToken(ByteBuffer.wrap(key.getBytes(StandardCharsets.UTF_8)))).getValue();
    }

    @Override
    public CompletionStage<?> insert(Row row) {
        var values = new ArrayList<Object>(List.of(row.key()));
        values.addAll(row.fields());
        return session.executeAsync(insert.bind(values.toArray()));
    }

    @Override
    public CompletionStage<?> update(String key, int field, ByteBuffer value) {
        return session.executeAsync(updates.get(field).bind(value, key));
    }

    @Override
    public CompletionStage<Row> read(String key) {
        return session.executeAsync(read.bind(key)).thenApply(result -> result.map(CassandraStore::convert).one());
    }

    @Override
    public CompletionStage<List<Row>> scan(String firstKey, int limit) {
        return session.executeAsync(scan.bind(firstKey, limit)).thenApply(result -> {
            var rows = new ArrayList<Row>();
            result.currentPage().forEach(row -> rows.add(convert(row))); // A page holds 5,000.
            return rows;
        });
    }

    private static Row convert(com.datastax.oss.driver.api.core.cql.Row row) {
        var fields = IntStream.rangeClosed(1, FIELD_COUNT).mapToObj(row::getByteBuffer);
        return new Row(row.getString(0), fields.toList());
    }
}
