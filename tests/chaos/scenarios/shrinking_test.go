package scenarios

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"chaos/check"
	"chaos/rig"
)

// count runs a query of docs/storage-formats.md's tables beside the running node.
func count(t *testing.T, node *rig.Node, rows string) func() int64 {
	return func() int64 {
		time.Sleep(200 * time.Millisecond) // A constant reader would keep the WAL from emptying.
		text, err := check.Query(node.Database(), "SELECT count(*) FROM "+rows)
		must(t, err)
		number, err := strconv.ParseInt(text, 10, 64)
		must(t, err)
		return number
	}
}

func TestTheLogAndTheWALShrinkOnceAFollowerHasItsCopy(t *testing.T) {
	heavy(t)
	const rows, size, logLimit = 80, rig.MiB, 150 * rig.MiB
	deployment := start(t, threeNodes)
	leader := leaderOf(t, deployment.Nodes)
	absent := rig.Without(deployment.Nodes, leader)[0]
	fillTwice := func() {
		must(t, rig.Fill(leader.Table(), rows, size))
		must(t, rig.Fill(leader.Table(), rows, size))
	}
	absent.Kill()
	fillTwice()
	awaitAtMost(t, "the log without a follower", logLimit, leader.LogSize)

	// The copy begins, and crawls while as much again is written.
	absent.Controls.DelaySyncs(time.Second)
	must(t, absent.Start())
	must(t, rig.Eventually(func(context.Context) error {
		_, err := os.Stat(filepath.Join(absent.Data, "copy.partial"))
		return err
	}))
	fillTwice()
	if leader.LogSize() <= logLimit {
		t.Error("the log was not held for the copy")
	}
	t.Logf("the leader's log is %d MiB, and its WAL %d MiB", leader.LogSize()/rig.MiB, leader.WALSize()/rig.MiB)
	absent.Controls.DelaySyncs(0)

	must(t, absent.AwaitReady())
	must(t, rig.CheckFilled(patient(t), absent.Table(), rows, size))
	for _, node := range deployment.Nodes {
		awaitAtMost(t, fmt.Sprint("the log of ", node), logLimit, node.LogSize)
		awaitAtMost(t, fmt.Sprint("the WAL of ", node), 0, node.WALSize)
	}
}

func TestTheChangeLogAndTombstonesWaitForAClusterAndThenGo(t *testing.T) {
	const rows, size = 200, 100_000
	const changeLog, tombstones = "state WHERE key >= x'4c' AND key < x'4d'", "blocks WHERE due > x''"
	deployment := start(t, rig.Shape{Clusters: 2, Nodes: 1, Links: true})
	near, far := deployment.Nodes[0], deployment.Nodes[1]
	must(t, rig.Fill(near.Table(), rows, 10))
	must(t, near.Client.AwaitReplication())

	deployment.Cut(deployment.Clusters[0], deployment.Clusters[1], rig.Broken)
	must(t, rig.Fill(near.Table(), rows, size))
	for number := range rows {
		must(t, rig.Delete(patient(t), near.Table(), rig.BulkRow(number)))
	}
	near.Controls.SetClock(40 * 24 * time.Hour) // Age must not count.
	must(t, rig.Delete(patient(t), near.Table(), "a month later"))
	awaitCheckpoint(t, near.Database(), rows*size)
	if count(t, near, changeLog)() == 0 || count(t, near, tombstones)() == 0 {
		t.Error("the change log or the tombstones have not waited")
	}

	deployment.Heal()
	must(t, near.Client.AwaitReplication())
	for _, node := range []*rig.Node{near, far} {
		awaitAtMost(t, "the change log", 0, count(t, node, changeLog))
		awaitAtMost(t, "the number of blocks, tombstones included,", 0, count(t, node, "blocks"))
	}
	awaitAtMost(t, "the database", 2*rig.MiB, func() int64 { return rig.FileSize(near.Database()) })
}
