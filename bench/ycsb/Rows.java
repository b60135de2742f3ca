import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Makes rows and checks them. A value starts with a mark of its row and field; the rest is random. */
final class Rows {
    private static final String KEY_PREFIX = "user";
    private static final int FIELD_SIZE = 100;

    private Rows() {}

    /** Scatters the rows' numbers over the keys, which sort as their hashes do. */
    static String key(long number) {
        return KEY_PREFIX + HexFormat.of().toHexDigits(new SplittableRandom(number).nextLong() >>> 1);
    }

    static long hashIn(String key) {
        return HexFormat.fromHexDigitsToLong(key, KEY_PREFIX.length(), key.length());
    }

    static ByteBuffer value(String key, int field) {
        var bytes = new byte[FIELD_SIZE];
        ThreadLocalRandom.current().nextBytes(bytes);
        return ByteBuffer.wrap(bytes).putLong(0, hashIn(key) + field);
    }

    static Store.Row row(String key) {
        return new Store.Row(key, IntStream.range(0, Store.FIELD_COUNT).mapToObj(field -> value(key, field)).toList());
    }

    static void check(Store.Row row, String key) {
        require(row != null && row.key().equals(key), "a row is missing");
        require(row.fields().size() == Store.FIELD_COUNT, "a row has the wrong number of fields");
        long mark = hashIn(key);
        for (var value : row.fields()) {
            require(value != null && value.remaining() == FIELD_SIZE, "a value has the wrong size");
            require(value.getLong(value.position()) == mark++, "a value belongs elsewhere");
        }
    }

    static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException(problem);
        }
    }
}
