// Package scenarios holds one test for each way in which a real node must bear a fault.
package scenarios

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"chaos/rig"
)

var (
	oneNode    = rig.Shape{Clusters: 1, Nodes: 1}
	threeNodes = rig.Shape{Clusters: 1, Nodes: 3}
)

// heavy marks a test that moves hundreds of megabytes.
func heavy(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

// prepare makes a deployment in which any crash fails the test.
func prepare(t *testing.T, shape rig.Shape) *rig.Deployment {
	t.Helper()
	t.Parallel()
	deployment, err := rig.New(t.TempDir(), shape)
	t.Cleanup(func() { must(t, deployment.Close()) })
	must(t, err)
	return deployment
}

func start(t *testing.T, shape rig.Shape) *rig.Deployment {
	t.Helper()
	deployment := prepare(t, shape)
	must(t, deployment.Start())
	return deployment
}

func leaderOf(t *testing.T, cluster []*rig.Node) *rig.Node {
	t.Helper()
	leader, err := rig.AwaitLeader(cluster)
	must(t, err)
	return leader
}

func startWriter(t *testing.T, node *rig.Node) *rig.Writer {
	t.Helper()
	writer := rig.StartWriter(node.Table(), node.Name, rig.Noise(0, 1000), 5*time.Millisecond)
	t.Cleanup(func() { go writer.Stop() })
	must(t, writer.AwaitProgress())
	return writer
}

func awaitLog(t *testing.T, node *rig.Node, words string) {
	t.Helper()
	must(t, rig.Eventually(func(context.Context) error {
		if log := node.Log(); !strings.Contains(log, words) {
			return fmt.Errorf("%s has not logged %q:\n%s", node, words, log)
		}
		return nil
	}))
}

func awaitAtMost(t *testing.T, what string, limit int64, measure func() int64) {
	t.Helper()
	must(t, rig.Eventually(func(context.Context) error {
		if amount := measure(); amount > limit {
			return fmt.Errorf("%s stays at %d, over %d", what, amount, limit)
		}
		return nil
	}))
}

// awaitCheckpoint waits until the database's main file has so many bytes, and its WAL none.
func awaitCheckpoint(t *testing.T, database string, size int64) {
	t.Helper()
	awaitAtMost(t, "what is not in the main file", 0, func() int64 {
		return max(size-rig.FileSize(database), rig.FileSize(database+"-wal"))
	})
}

func expectUnder(t *testing.T, what string, size, limit int64) {
	t.Helper()
	t.Logf("%s: %d MiB", what, size/rig.MiB)
	if size >= limit {
		t.Errorf("%s should be under %d MiB", what, limit/rig.MiB)
	}
}

// expectHalt waits for the node to stop by itself, with all the phrases in its last line.
func expectHalt(t *testing.T, node *rig.Node, phrases ...string) {
	t.Helper()
	if !node.ExitsWithin(rig.Patience) {
		t.Fatalf("%s goes on:\n%s", node, node.Log())
	}
	t.Log(node.LastWords())
	if code := node.ExitCode(); code != 1 {
		t.Errorf("the exit code is %d", code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(node.LastWords(), phrase) {
			t.Errorf("its last words lack %q", phrase)
		}
	}
}
