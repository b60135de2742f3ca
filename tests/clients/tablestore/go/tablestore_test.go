// Drives Rowboat with Tablestore's official Go SDK.
package driver

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/aliyun/aliyun-tablestore-go-sdk/common"
	ots "github.com/aliyun/aliyun-tablestore-go-sdk/tablestore"
)

const table = "images"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect(t *testing.T, actual, expected any) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("got %v, expected %v", actual, expected)
	}
}

func codeOf(_ any, err error) string {
	var failure *ots.OtsError
	if errors.As(err, &failure) {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func endpoint(t *testing.T) string {
	address := os.Getenv("TABLESTORE_ENDPOINT")
	if address == "" {
		t.Fatal("TABLESTORE_ENDPOINT is not set")
	}
	return address
}

// Returns a client for an instance of the test's own, which has the table.
func open(t *testing.T) *ots.TableStoreClient {
	client := ots.NewClient(endpoint(t), t.Name(), "rowboat", "rowboat")
	meta := &ots.TableMeta{TableName: table}
	meta.AddPrimaryKeyColumn("user", ots.PrimaryKeyType_STRING)
	must(client.CreateTable(&ots.CreateTableRequest{
		TableMeta:          meta,
		TableOption:        ots.NewTableOption(-1, 1),
		ReservedThroughput: &ots.ReservedThroughput{},
	}))
	return client
}

func keyOf(user string) *ots.PrimaryKey {
	key := &ots.PrimaryKey{}
	key.AddPrimaryKeyColumn("user", user)
	return key
}

func increment(user string, step int64) *ots.UpdateRowChange {
	change := &ots.UpdateRowChange{TableName: table, PrimaryKey: keyOf(user)}
	change.SetCondition(ots.RowExistenceExpectation_IGNORE)
	change.IncrementColumn("count", step)
	change.SetReturnIncrementValue()
	change.AppendIncrementColumnToReturn("count")
	return change
}

func valuesOf(columns []*ots.AttributeColumn) map[string]any {
	values := map[string]any{}
	for _, column := range columns {
		values[column.ColumnName] = column.Value
	}
	return values
}

func TestTables(t *testing.T) {
	client := open(t)
	must(client.UpdateTable(&ots.UpdateTableRequest{TableName: table, TableOption: ots.NewTableOption(-1, 4)}))
	expect(t, must(client.DescribeTable(&ots.DescribeTableRequest{TableName: table})).TableOption.MaxVersion, 4)
	expect(t, must(client.ListTable()).TableNames, []string{table})
	must(client.DeleteTable(&ots.DeleteTableRequest{TableName: table}))
	expect(t, codeOf(client.DescribeTable(&ots.DescribeTableRequest{TableName: table})), "OTSObjectNotExist")
}

func TestImageCount(t *testing.T) {
	client := open(t)
	upload := increment("ada", 2)
	upload.PutColumn("cat", "png")
	upload.PutColumn("dog", "gif")
	expect(t, must(client.UpdateRow(&ots.UpdateRowRequest{UpdateRowChange: upload})).Columns[0].Value, int64(2))

	removal := &ots.UpdateRowRequest{UpdateRowChange: increment("ada", -1)}
	removal.UpdateRowChange.DeleteColumn("cat")
	present := ots.NewSingleColumnCondition("cat", ots.CT_EQUAL, "png")
	present.FilterIfMissing = true
	removal.UpdateRowChange.SetColumnCondition(present)
	must(client.UpdateRow(removal))
	expect(t, codeOf(client.UpdateRow(removal)), "OTSConditionCheckFail")

	query := &ots.SingleRowQueryCriteria{TableName: table, PrimaryKey: keyOf("ada"), MaxVersion: 1}
	row := must(client.GetRow(&ots.GetRowRequest{SingleRowQueryCriteria: query}))
	expect(t, valuesOf(row.Columns), map[string]any{"count": int64(1), "dog": "gif"})
}

func TestBatchAndRange(t *testing.T) {
	client := open(t)
	batch := &ots.BatchWriteRowRequest{}
	for step, user := range []string{"a", "b", "c"} {
		batch.AddRowChange(increment(user, int64(step)))
	}
	for step, row := range must(client.BatchWriteRow(batch)).TableToRowsResult[table] {
		expect(t, row.Columns[0].Value, int64(step))
	}
	page := must(client.GetRange(&ots.GetRangeRequest{RangeRowQueryCriteria: &ots.RangeRowQueryCriteria{
		TableName: table, StartPrimaryKey: keyOf("b"), EndPrimaryKey: keyOf("z"), MaxVersion: 1, Limit: 1,
	}}))
	expect(t, valuesOf(page.Rows[0].Columns), map[string]any{"count": int64(1)})
	expect(t, page.NextStartPrimaryKey.PrimaryKeys[0].Value, "c")

	splits := must(client.ComputeSplitPointsBySize(&ots.ComputeSplitPointsBySizeRequest{TableName: table, SplitSize: 1}))
	expect(t, len(splits.Splits), 1)
}

func TestSignatures(t *testing.T) {
	open(t)
	keys := &common.DefaultCredentials{AccessKeyID: "rowboat", AccessKeySecret: "rowboat"}
	provider := common.CreateByCredentials(keys, "anywhere")
	version4 := ots.NewClientWithCredentialsProvider(endpoint(t), t.Name(), provider, nil)
	expect(t, must(version4.ListTable()).TableNames, []string{table})
	expect(t, codeOf(ots.NewClient(endpoint(t), t.Name(), "rowboat", "guess").ListTable()), "OTSAuthFailed")
}
