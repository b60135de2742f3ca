package scenarios

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"cloud.google.com/go/bigtable/apiv2/bigtablepb"
	"google.golang.org/grpc"

	"chaos/check"
	"chaos/rig"
)

const (
	smallWindow = 64 << 10
	largeWindow = 1 << 30
)

// connectWithWindow makes a client that lets the node send so much on a stream before it is read.
func connectWithWindow(t *testing.T, node *rig.Node, window int32, options ...grpc.DialOption) *rig.Client {
	client, err := rig.Connect(node, append(options,
		grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(largeWindow))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// stallScans starts scans of the filled rows, and returns once the first of them has been answered.
func stallScans(t *testing.T, node *rig.Node, client *rig.Client, cluster string,
	count int) (scans []grpc.ClientStream) {
	filled := &bigtablepb.RowRange{EndKey: &bigtablepb.RowRange_EndKeyOpen{EndKeyOpen: []byte("c")}}
	request := &bigtablepb.ReadRowsRequest{
		TableName: rig.TableName, AppProfileId: cluster,
		Rows: &bigtablepb.RowSet{RowRanges: []*bigtablepb.RowRange{filled}},
	}
	awaitEarlierCalls(t, client)
	node.Signal(syscall.SIGSTOP) // So that they all arrive together.
	for range count {
		scan, err := send(patient(t), client, "ReadRows", request)
		must(t, err)
		scans = append(scans, scan)
	}
	node.Signal(syscall.SIGCONT)
	_, err := scans[0].Header()
	must(t, err)
	return scans
}

func expectRows(t *testing.T, scan grpc.ClientStream, count int) {
	t.Helper()
	next := 0
	var response bigtablepb.ReadRowsResponse
	for err := scan.RecvMsg(&response); err != io.EOF; err = scan.RecvMsg(&response) {
		must(t, err)
		for _, chunk := range response.Chunks {
			if key := string(chunk.RowKey); key != "" && key != rig.BulkRow(next) {
				t.Fatalf("%s came in place of %s", key, rig.BulkRow(next))
			}
			if chunk.GetCommitRow() {
				next++
			}
		}
	}
	if next != count {
		t.Errorf("the scan gave %d rows of %d", next, count)
	}
}

// A thousand scans of 50 MB would take 50 GB if the node ran ahead of them.
func TestScansThatAreNotReadCostBoundedMemoryAndHoldNothingUp(t *testing.T) {
	heavy(t)
	const rows, size = 200, 250_000
	node := start(t, oneNode).Nodes[0]
	must(t, rig.Fill(node.Table(), rows, size))
	peakMemory, peakWAL := rig.WatchPeak(node.Memory), rig.WatchPeak(node.WALSize)
	scans := stallScans(t, node, connectWithWindow(t, node, smallWindow), node.Cluster, 1000)

	for range 3 {
		must(t, rig.Fill(node.Table(), rows, size))
	}
	awaitAtMost(t, "the WAL", 0, node.WALSize)
	expectUnder(t, "peak memory", peakMemory(), 384*rig.MiB)
	expectUnder(t, "the peak of the WAL", peakWAL(), 100*rig.MiB)
	expectRows(t, scans[0], rows)
}

// A frozenSocket stops reading after its first mebibyte, like a client that has been suspended.
type frozenSocket struct {
	net.Conn
	received int
	freeze   func()
}

func (socket *frozenSocket) Read(buffer []byte) (int, error) {
	if socket.received > rig.MiB {
		socket.freeze()
		return 0, io.EOF
	}
	count, err := socket.Conn.Read(buffer)
	socket.received += count
	return count, err
}

func TestASocketThatIsNotReadCostsBoundedMemory(t *testing.T) {
	for _, route := range []string{"a", "b"} {
		t.Run("from cluster "+route, func(t *testing.T) { freezeScans(t, route) })
	}
}

// All the scans wait for a leader or for another cluster, and are then ready to answer at once.
func freezeScans(t *testing.T, cluster string) {
	const rows, size = 10, rig.MiB
	node := start(t, rig.Shape{Clusters: 2, Nodes: 3}).Nodes[0]
	table := node.Client.Table(cluster)
	must(t, rig.Fill(table, rows, size))
	peakMemory := rig.WatchPeak(node.Memory)
	frozen, thaw := context.WithCancel(context.Background())
	defer thaw()
	dialler := grpc.WithContextDialer(func(_ context.Context, address string) (net.Conn, error) {
		socket, err := net.Dial("tcp", address)
		return &frozenSocket{Conn: socket, freeze: func() { <-frozen.Done() }}, err
	})
	stallScans(t, node, connectWithWindow(t, node, largeWindow, dialler), cluster, 1000)

	for range 3 {
		must(t, rig.CheckFilled(patient(t), table, rows, size))
	}
	expectUnder(t, "peak memory", peakMemory(), 384*rig.MiB)
}

// flood offers 2 GiB of writes at once, over several connections. The disk stays slow until two
// thirds of them have been answered.
func flood(t *testing.T, node *rig.Node) (writes []rig.Write) {
	const connections, callsEach, size = 8, 64, 4 * rig.MiB
	node.Controls.DelaySyncs(2 * time.Second)
	value := rig.Noise(0, size)
	writes = make([]rig.Write, connections*callsEach)
	var finished atomic.Int64
	var calls sync.WaitGroup
	for connection := range connections {
		table := connectWithWindow(t, node, smallWindow).Table(node.Cluster)
		for number := connection; number < len(writes); number += connections {
			calls.Add(1)
			go func() {
				defer calls.Done()
				writes[number].Row = rig.BulkRow(number)
				writes[number].Err = rig.Put(patient(t), table, writes[number].Row, value)
				if finished.Add(1) == int64(len(writes))*2/3 {
					node.Controls.DelaySyncs(0)
				}
			}()
		}
	}
	calls.Wait()
	return writes
}

func TestAnOverloadedNodePushesBackAndStaysUp(t *testing.T) {
	heavy(t)
	node := start(t, oneNode).Nodes[0]
	peakMemory := rig.WatchPeak(node.Memory)
	writes := flood(t, node)

	outcomes := map[check.Outcome]int{}
	for _, write := range writes {
		outcomes[rig.OutcomeOf(write.Err)]++
	}
	t.Log(outcomes)
	if outcomes[check.Failed] == 0 || outcomes[check.Succeeded] == 0 || outcomes[check.Unknown] > 0 {
		t.Error("some writes should succeed, and the rest be refused")
	}
	expectUnder(t, "peak memory", peakMemory(), 1792*rig.MiB)
	must(t, rig.CheckWritten(node.Table(), writes))
	awaitAtMost(t, "memory", 128*rig.MiB, node.Memory)
}
