import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** A table of YCSB's rows, through one official client. Fields are numbered from 0. */
interface Store {
    int FIELD_COUNT = 10;

    record Row(String key, List<ByteBuffer> fields) {}

    /** Scans return rows in the order of this number. */
    long position(String key);

    CompletionStage<?> insert(Row row);

    CompletionStage<?> update(String key, int field, ByteBuffer value);

    /** Gives null if there is no such row. */
    CompletionStage<Row> read(String key);

    CompletionStage<List<Row>> scan(String firstKey, int limit);
}
