package rig

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"cloud.google.com/go/bigtable"
	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"chaos/check"
)

// A Client is the official client, connected to one node.
type Client struct {
	Connection *grpc.ClientConn

	admin  adminpb.BigtableTableAdminClient
	mutex  sync.Mutex
	tables map[string]*bigtable.Table // By app profile.
}

// A CallError is a failed unary call. The official client does not take it for a gRPC status, and
// so never sends the call again: each write in a history is one attempt.
type CallError struct {
	Code    codes.Code
	Message string
	Outcome check.Outcome
}

func (err *CallError) Error() string {
	return fmt.Sprintf("%v: %s", err.Code, err.Message)
}

// classify holds a node to its word that two codes mean "not applied". gRPC makes up the same codes
// for a broken connection, but those come without trailers.
func classify(ctx context.Context, method string, request, reply any, connection *grpc.ClientConn,
	invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	var trailers metadata.MD
	var receiver peer.Peer
	options = append(options, grpc.Trailer(&trailers), grpc.Peer(&receiver))
	err := invoke(ctx, method, request, reply, connection, options...)
	if err == nil {
		return nil
	}
	cause := status.Convert(err)
	failure := &CallError{cause.Code(), cause.Message(), check.Unknown}
	isRefusal := cause.Code() == codes.Unavailable || cause.Code() == codes.ResourceExhausted
	if neverSent := receiver.Addr == nil; neverSent || (isRefusal && len(trailers) > 0) {
		failure.Outcome = check.Failed
	}
	return failure
}

func OutcomeOf(err error) check.Outcome {
	var failure *CallError
	switch {
	case err == nil:
		return check.Succeeded
	case errors.As(err, &failure):
		return failure.Outcome
	}
	return check.Unknown
}

// CodeOf is the gRPC code of any call's error.
func CodeOf(err error) codes.Code {
	if failure := (*CallError)(nil); errors.As(err, &failure) {
		return failure.Code
	}
	return status.Code(err)
}

// Connect makes a client with a connection of its own, which it dials when it needs it.
func Connect(node *Node, options ...grpc.DialOption) (*Client, error) {
	redial := backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second}
	connection, err := grpc.NewClient("passthrough:///"+node.GRPC, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: Patience}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithUnaryInterceptor(classify))...)
	if err != nil {
		return nil, err
	}
	return &Client{
		Connection: connection,
		admin:      adminpb.NewBigtableTableAdminClient(connection),
		tables:     map[string]*bigtable.Table{},
	}, nil
}

func (client *Client) Close() {
	client.Connection.Close()
}

// Table opens the table through an app profile: AnyCluster, or a cluster's name for that cluster.
func (client *Client) Table(profile string) *bigtable.Table {
	client.mutex.Lock()
	defer client.mutex.Unlock()
	if client.tables[profile] == nil {
		config := bigtable.ClientConfig{AppProfile: profile, MetricsProvider: bigtable.NoopMetricsProvider{}}
		official, err := bigtable.NewClientWithConfig(context.Background(), project, instance, config,
			option.WithGRPCConn(client.Connection), option.WithoutAuthentication())
		if err != nil {
			panic(err) // It dials nothing, so only these options can be at fault.
		}
		client.tables[profile] = official.Open(table)
	}
	return client.tables[profile]
}

// Table opens the table in the node's own cluster, so that reads come from this very node.
func (node *Node) Table() *bigtable.Table {
	return node.Client.Table(node.Cluster)
}

func (client *Client) GenerateToken(ctx context.Context) (string, error) {
	response, err := client.admin.GenerateConsistencyToken(ctx,
		&adminpb.GenerateConsistencyTokenRequest{Name: TableName})
	return response.GetConsistencyToken(), err
}

var ErrNotConsistent = errors.New("the token is not consistent")

// CheckToken returns nil only if the token is consistent.
func (client *Client) CheckToken(ctx context.Context, token string) error {
	response, err := client.admin.CheckConsistency(ctx,
		&adminpb.CheckConsistencyRequest{Name: TableName, ConsistencyToken: token})
	if err == nil && !response.Consistent {
		return ErrNotConsistent
	}
	return err
}

// AwaitReplication returns once every cluster has every write that has finished.
func (client *Client) AwaitReplication() error {
	var token string
	err := Eventually(func(ctx context.Context) (err error) {
		token, err = client.GenerateToken(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return Eventually(func(ctx context.Context) error { return client.CheckToken(ctx, token) })
}
