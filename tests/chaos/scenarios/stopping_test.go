package scenarios

import (
	"context"
	"syscall"
	"testing"
	"time"

	"cloud.google.com/go/bigtable/apiv2/bigtablepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"

	"chaos/rig"
)

// send makes a call and does not wait for its answer, which the official client cannot do.
func send(ctx context.Context, client *rig.Client, method string, request any) (grpc.ClientStream, error) {
	stream, err := client.Connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true},
		"/google.bigtable.v2.Bigtable/"+method)
	if err != nil {
		return nil, err
	}
	return stream, stream.SendMsg(request)
}

// An answer on the same connection shows that the node has taken all that was sent before.
func awaitEarlierCalls(t *testing.T, client *rig.Client) {
	_, err := grpc_health_v1.NewHealthClient(client.Connection).Check(patient(t), nil)
	must(t, err)
}

func writeRequest(node *rig.Node, number, size int) *bigtablepb.MutateRowRequest {
	cell := &bigtablepb.Mutation_SetCell{FamilyName: rig.Left, Value: rig.Noise(number, size)}
	return &bigtablepb.MutateRowRequest{
		TableName: rig.TableName, AppProfileId: node.Cluster, RowKey: []byte(rig.BulkRow(number)),
		Mutations: []*bigtablepb.Mutation{{Mutation: &bigtablepb.Mutation_SetCell_{SetCell: cell}}},
	}
}

func TestSIGTERMFinishesWritesUnderWayAndCostsOthersNothing(t *testing.T) {
	const count = 50
	deployment := start(t, threeNodes)
	leader := leaderOf(t, deployment.Nodes)
	others := rig.Without(deployment.Nodes, leader)
	bystander := startWriter(t, others[0])
	for _, node := range deployment.Nodes {
		node.Controls.DelaySyncs(150 * time.Millisecond)
	}
	var calls []grpc.ClientStream
	for number := range count {
		call, err := send(patient(t), leader.Client, "MutateRow", writeRequest(leader, number, 100))
		must(t, err)
		calls = append(calls, call)
	}
	awaitEarlierCalls(t, leader.Client)

	must(t, leader.Stop())
	for _, call := range calls {
		must(t, call.RecvMsg(&bigtablepb.MutateRowResponse{}))
	}
	must(t, bystander.AwaitProgress())
	_, err := rig.Longest(bystander.Stop())
	must(t, err)
	must(t, rig.CheckFilled(patient(t), others[1].Table(), count, 100))
}

func TestSIGTERMFinishesAScanAndRefusesNewCalls(t *testing.T) {
	node := start(t, oneNode).Nodes[0]
	must(t, rig.Fill(node.Table(), 100, 100_000))
	scans := stallScans(t, node, connectWithWindow(t, node, smallWindow), node.Cluster, 1)

	node.ExpectExit()
	node.Signal(syscall.SIGTERM)
	awaitLog(t, node, "stopping")
	if err := rig.Put(patient(t), node.Table(), "late", nil); err == nil {
		t.Error("a stopping node took a new write")
	}
	expectRows(t, scans[0], 100)
	must(t, node.Stop())
}
