import com.alicloud.openservices.tablestore.*;
import com.alicloud.openservices.tablestore.core.ResourceManager;
import com.alicloud.openservices.tablestore.core.auth.*;
import com.alicloud.openservices.tablestore.model.*;
import com.alicloud.openservices.tablestore.model.condition.SingleColumnValueCondition;
import java.util.*;

/** Drives Rowboat with Tablestore's official Java SDK, which checks every response's signature. */
public class TablestoreDriver {
    private static final String ENDPOINT = Objects.requireNonNull(System.getenv("TABLESTORE_ENDPOINT"));
    private static final String TABLE = "images";

    private final SyncClient client;

    private TablestoreDriver(SyncClient client) {
        this.client = client;
    }

    public static void main(String[] arguments) {
        var keys = new DefaultCredentials("rowboat", "rowboat");
        var version4 = V4Credentials.createByServiceCredentials(keys, "anywhere");
        var compressing = new ClientConfiguration();
        compressing.setEnableRequestCompression(true);
        compressing.setEnableResponseCompression(true);
        compressing.setEnableResponseContentMD5Checking(true);
        drive("java-v2", keys, new ClientConfiguration());
        drive("java-v4", version4, compressing);
    }

    private static void drive(String instance, ServiceCredentials keys, ClientConfiguration options) {
        var provider = new DefaultCredentialProvider(keys);
        var client = new SyncClient(ENDPOINT, provider, instance, options, new ResourceManager(options));
        try {
            var driver = new TablestoreDriver(client);
            driver.createTable();
            driver.countImages();
            driver.writeBatchAndReadRange();
            driver.split();
            driver.deleteTable();
            System.out.println("ok " + instance);
        } finally {
            client.shutdown();
        }
    }

    private static void expect(Object actual, Object expected) {
        if (!Objects.equals(actual, expected)) {
            throw new AssertionError("got " + actual + ", expected " + expected);
        }
    }

    private static String codeOf(Runnable call) {
        try {
            call.run();
            return "no error";
        } catch (TableStoreException failure) {
            return failure.getErrorCode();
        }
    }

    private static PrimaryKey keyOf(PrimaryKeyValue user) {
        return new PrimaryKey(List.of(new PrimaryKeyColumn("user", user)));
    }

    private static PrimaryKey keyOf(String user) {
        return keyOf(PrimaryKeyValue.fromString(user));
    }

    private static RowUpdateChange increment(String user, long step) {
        var change = new RowUpdateChange(TABLE, keyOf(user));
        change.increment(new Column("count", ColumnValue.fromLong(step)));
        change.setReturnType(ReturnType.RT_AFTER_MODIFY);
        change.addReturnColumn("count");
        return change;
    }

    private static long countOf(Row row) {
        return row.getLatestColumn("count").getValue().asLong();
    }

    private void createTable() {
        var meta = new TableMeta(TABLE);
        meta.addPrimaryKeyColumn("user", PrimaryKeyType.STRING);
        client.createTable(new CreateTableRequest(meta, new TableOptions(-1, 1)));
        var update = new UpdateTableRequest(TABLE);
        update.setTableOptionsForUpdate(new TableOptions(-1, 4));
        client.updateTable(update);
        var description = client.describeTable(new DescribeTableRequest(TABLE));
        expect(description.getTableOptions().getMaxVersions(), 4);
    }

    private void countImages() {
        var png = ColumnValue.fromString("png");
        var upload = increment("ada", 2).put("cat", png).put("dog", png);
        expect(countOf(client.updateRow(new UpdateRowRequest(upload)).getRow()), 2L);

        var present = new SingleColumnValueCondition("cat", SingleColumnValueCondition.CompareOperator.EQUAL, png);
        var condition = new Condition(RowExistenceExpectation.EXPECT_EXIST);
        condition.setColumnCondition(present.setPassIfMissing(false));
        var removal = increment("ada", -1).deleteColumns("cat");
        removal.setCondition(condition);
        client.updateRow(new UpdateRowRequest(removal));
        expect(codeOf(() -> client.updateRow(new UpdateRowRequest(removal))), "OTSConditionCheckFail");

        var query = new SingleRowQueryCriteria(TABLE, keyOf("ada"));
        query.setMaxVersions(1);
        var row = client.getRow(new GetRowRequest(query)).getRow();
        expect(List.of(countOf(row), row.contains("cat"), row.contains("dog")), List.of(1L, false, true));
    }

    private void writeBatchAndReadRange() {
        var batch = new BatchWriteRowRequest();
        batch.addRowChange(increment("ada", 10));
        batch.addRowChange(increment("bob", 20));
        var written = client.batchWriteRow(batch).getRowStatus(TABLE);
        expect(written.stream().map(result -> countOf(result.getRow())).toList(), List.of(11L, 20L));

        var range = new RangeIteratorParameter(TABLE);
        range.setDirection(Direction.BACKWARD);
        range.setInclusiveStartPrimaryKey(keyOf(PrimaryKeyValue.INF_MAX));
        range.setExclusiveEndPrimaryKey(keyOf(PrimaryKeyValue.INF_MIN));
        range.setMaxVersions(1);
        range.setBufferSize(1);
        var counts = new ArrayList<Long>();
        client.createRangeIterator(range).forEachRemaining(row -> counts.add(countOf(row)));
        expect(counts, List.of(20L, 11L));
    }

    private void split() {
        var splits = client.computeSplitsBySize(new ComputeSplitsBySizeRequest(TABLE, 1)).getSplits();
        expect(splits.size(), 1);
    }

    private void deleteTable() {
        expect(client.listTable().getTableNames(), List.of(TABLE));
        client.deleteTable(new DeleteTableRequest(TABLE));
        expect(codeOf(() -> client.updateRow(new UpdateRowRequest(increment("ada", 1)))), "OTSObjectNotExist");
    }
}
