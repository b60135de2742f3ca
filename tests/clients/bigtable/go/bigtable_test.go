// Drives Rowboat with Bigtable's official Go client.
package driver

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cloud.google.com/go/bigtable"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	project  = "test-project"
	instance = "go-driver"
)

// A fresh table, as seen through a profile for each of the two clusters.
type fixture struct {
	name          string
	admin         *bigtable.AdminClient
	client        *bigtable.Client
	first, second *bigtable.Table
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func connect(t *testing.T, profile string) *bigtable.Client {
	config := bigtable.ClientConfig{AppProfile: profile, MetricsProvider: bigtable.NoopMetricsProvider{}}
	client := must(bigtable.NewClientWithConfig(t.Context(), project, instance, config))
	t.Cleanup(func() { client.Close() })
	return client
}

func connectToCluster(t *testing.T, cluster string) *bigtable.Client {
	instances := must(bigtable.NewInstanceAdminClient(t.Context(), project))
	defer instances.Close()
	profile := bigtable.ProfileConf{
		InstanceID:     instance,
		ProfileID:      t.Name() + cluster,
		RoutingConfig:  &bigtable.SingleClusterRoutingConfig{ClusterID: cluster, AllowTransactionalWrites: true},
		IgnoreWarnings: true,
	}
	must(instances.CreateAppProfile(t.Context(), profile))
	return connect(t, profile.ProfileID)
}

func setUp(t *testing.T) fixture {
	if os.Getenv("BIGTABLE_EMULATOR_HOST") == "" {
		t.Fatal("BIGTABLE_EMULATOR_HOST must name a Rowboat node")
	}
	name := t.Name()
	admin := must(bigtable.NewAdminClient(t.Context(), project, instance))
	t.Cleanup(func() { admin.Close() })
	sum := bigtable.AggregateType{Input: bigtable.Int64Type{}, Aggregator: bigtable.SumAggregator{}}
	families := map[string]bigtable.Family{"cf": {}, "sum": {ValueType: sum}}
	check(admin.CreateTableFromConf(t.Context(), &bigtable.TableConf{TableID: name, ColumnFamilies: families}))
	client := connectToCluster(t, "cluster-1")
	return fixture{name, admin, client, client.Open(name), connectToCluster(t, "cluster-2").Open(name)}
}

func set(qualifier, value string) *bigtable.Mutation {
	mutation := bigtable.NewMutation()
	mutation.Set("cf", qualifier, bigtable.ServerTime, []byte(value))
	return mutation
}

func add(amount int64) *bigtable.Mutation {
	mutation := bigtable.NewMutation()
	mutation.AddIntToCell("sum", "total", 0, amount)
	return mutation
}

func number(cell bigtable.ReadItem) int64 {
	return int64(binary.BigEndian.Uint64(cell.Value))
}

func load(t *testing.T, table bigtable.TableAPI, keys ...string) []error {
	mutations := slices.Repeat([]*bigtable.Mutation{set("open", "value")}, len(keys))
	return must(table.ApplyBulk(t.Context(), keys, mutations))
}

func keys(t *testing.T, table bigtable.TableAPI, rows bigtable.RowSet, options ...bigtable.ReadOption) string {
	var found []string
	check(table.ReadRows(t.Context(), rows, func(row bigtable.Row) bool {
		found = append(found, row.Key())
		return true
	}, options...))
	return strings.Join(found, " ")
}

func TestSimpleWrite(t *testing.T) {
	table := setUp(t).first
	value := bytes.Repeat([]byte("x"), 3<<20) // More than Rowboat puts in one chunk.
	check(table.Apply(t.Context(), "row", set("large", string(value))))
	expect(t, bytes.Equal(must(table.ReadRow(t.Context(), "row"))["cf"][0].Value, value), true)

	misplaced := bigtable.NewMutation()
	misplaced.Set("missing", "column", bigtable.ServerTime, nil)
	expect(t, status.Code(table.Apply(t.Context(), "row", misplaced)), codes.NotFound)
}

func TestIncrementAndAppend(t *testing.T) {
	f := setUp(t)
	rules := bigtable.NewReadModifyWrite()
	rules.Increment("cf", "count", 21)
	rules.AppendValue("cf", "text", []byte("ab"))
	must(f.first.ApplyReadModifyWrite(t.Context(), "row", rules))
	cells := must(f.first.ApplyReadModifyWrite(t.Context(), "row", rules))["cf"]
	expect(t, number(cells[0]), 42)
	expect(t, string(cells[1].Value), "abab")

	_, err := connect(t, "default").Open(f.name).ApplyReadModifyWrite(t.Context(), "row", rules)
	expect(t, status.Code(err), codes.FailedPrecondition)
}

func TestConditionalWrite(t *testing.T) {
	table := setUp(t).first
	for _, claimant := range []string{"early", "late"} {
		var taken bool
		claim := bigtable.NewCondMutation(bigtable.ColumnFilter("owner"), nil, set("owner", claimant))
		check(table.Apply(t.Context(), "row", claim, bigtable.GetCondMutationResult(&taken)))
		expect(t, taken, claimant == "late")
	}
	expect(t, string(must(table.ReadRow(t.Context(), "row"))["cf"][0].Value), "early")
}

func TestBatchWriteAndReads(t *testing.T) {
	table := setUp(t).first
	var names []string
	for index := range 1000 {
		names = append(names, fmt.Sprintf("%03d", index))
	}
	expect(t, len(load(t, table, names...)), 0)
	all := bigtable.InfiniteRange("")
	expect(t, keys(t, table, all), strings.Join(names, " "))
	expect(t, keys(t, table, bigtable.PrefixRange("12"), bigtable.ReverseScan(), bigtable.LimitRows(2)), "129 128")
	expect(t, keys(t, table, all, bigtable.RowFilter(bigtable.RowKeyFilter("[12]00"))), "100 200")
	expect(t, keys(t, table, bigtable.RowList{"absent"}), "")
}

func TestAuthorizedView(t *testing.T) {
	f := setUp(t)
	subset := &bigtable.SubsetViewConf{}
	subset.AddRowPrefix([]byte("in"))
	subset.AddFamilySubsetQualifier("cf", []byte("open"))
	check(f.admin.CreateAuthorizedView(t.Context(),
		&bigtable.AuthorizedViewConf{TableID: f.name, AuthorizedViewID: "view", AuthorizedView: subset}))
	view := f.client.OpenAuthorizedView(f.name, "view")

	check(f.first.Apply(t.Context(), "hidden", set("open", "value")))
	results := load(t, view, "inside", "outside")
	expect(t, status.Code(results[0]), codes.OK)
	expect(t, status.Code(results[1]), codes.PermissionDenied)
	expect(t, status.Code(view.Apply(t.Context(), "inside", set("closed", ""))), codes.PermissionDenied)
	expect(t, keys(t, view, bigtable.InfiniteRange("")), "inside")
	expect(t, keys(t, f.first, bigtable.InfiniteRange("")), "hidden inside")
}

func TestTokenCoversBothClusters(t *testing.T) {
	f := setUp(t)
	check(f.first.Apply(t.Context(), "row", add(40)))
	check(f.second.Apply(t.Context(), "row", add(2)))
	check(f.admin.WaitForReplication(t.Context(), f.name))
	for _, table := range []*bigtable.Table{f.first, f.second} {
		expect(t, number(must(table.ReadRow(t.Context(), "row"))["sum"][0]), 42)
	}
}
