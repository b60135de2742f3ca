package scenarios

import (
	"fmt"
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

func awaitSome(t *testing.T, what string, measure func() int64) {
	t.Helper()
	awaitAtMost(t, "the lack of "+what, 0, func() int64 { return 1 - measure() })
}

func TestTheLogAndTheWALShrinkOnceAFollowerHasItsCopy(t *testing.T) {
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
	must(t, absent.Start())
	absent.Controls.DelaySyncs(time.Second)
	awaitSome(t, "a copy", func() int64 { return rig.FileSize(filepath.Join(absent.Data, "*copy*")) })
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
	awaitSome(t, "tombstones", count(t, near, tombstones))
	awaitAtMost(t, "the WAL", 0, near.WALSize)
	if rig.FileSize(near.Database()) < rows*size {
		t.Error("the change log has not waited")
	}

	deployment.Heal()
	must(t, near.Client.AwaitReplication())
	for _, node := range []*rig.Node{near, far} {
		awaitAtMost(t, "the change log", 0, count(t, node, changeLog))
		awaitAtMost(t, "the number of blocks, tombstones included,", 0, count(t, node, "blocks"))
	}
	awaitAtMost(t, "the database", 2*rig.MiB, func() int64 { return rig.FileSize(near.Database()) })
}
