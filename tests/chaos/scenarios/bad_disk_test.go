package scenarios

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"chaos/rig"
)

// However slow the machine, an answer that waits for a sync cannot come sooner than the sync.
func TestTheAnswerFollowsTheSyncOfAMajority(t *testing.T) {
	const delay = 400 * time.Millisecond
	for _, shape := range []rig.Shape{oneNode, threeNodes} {
		t.Run(fmt.Sprint(shape.Nodes, " nodes"), func(t *testing.T) {
			deployment := start(t, shape)
			leader := leaderOf(t, deployment.Nodes)
			slowMajority := append(rig.Without(deployment.Nodes, leader), leader)[:shape.Nodes/2+1]
			for _, node := range slowMajority {
				node.Controls.DelaySyncs(delay)
			}
			began := time.Now()
			must(t, rig.Fill(leader.Table(), 1, 100))
			if elapsed := time.Since(began); elapsed < delay {
				t.Errorf("the answer came after %v", elapsed)
			}
			for _, node := range deployment.Nodes {
				node.Kill()
				node.Controls.DelaySyncs(0)
			}
			must(t, rig.Each(deployment.Nodes, (*rig.Node).Start))
			must(t, rig.CheckFilled(patient(t), leader.Table(), 1, 100))
		})
	}
}

func TestAFailedSyncStopsTheNodeAndLosesNothing(t *testing.T) {
	for name, kind := range map[string]rig.FileKind{"raft-": rig.LogFile, "rowboat.db": rig.DatabaseFile} {
		t.Run(name, func(t *testing.T) {
			node := start(t, oneNode).Nodes[0]
			node.ExpectExit()
			writer := rig.StartWriter(node.Table(), "row", rig.Noise(0, 200_000), time.Millisecond)
			must(t, writer.AwaitProgress())
			node.Controls.FailNextSync(kind)
			expectHalt(t, node, name, "Check the disk, then start the node again")
			writes := writer.Stop()

			must(t, node.Start())
			must(t, node.AwaitReady())
			must(t, rig.CheckWritten(node.Table(), writes))
		})
	}
}

const damagedRows, damagedSize = 50, 10_000

// Spoiling a row's value leaves the file well formed, so that only a checksum can tell.
func flipBitOfRow(image []byte) []byte {
	image[bytes.Index(image, rig.Noise(damagedRows/2, 32))] ^= 1
	return image
}

func flipLastBit(image []byte) []byte {
	image[len(image)-1] ^= 1
	return image
}

func cutInHalf(image []byte) []byte {
	return image[:len(image)/2]
}

// damage stops the node with all its rows in the database's main file, and then spoils a file.
func damage(t *testing.T, node *rig.Node, pattern string, spoil func([]byte) []byte) {
	awaitCheckpoint(t, node.Database(), damagedRows*damagedSize)
	must(t, node.Stop())
	paths, err := filepath.Glob(filepath.Join(node.Data, pattern))
	must(t, err)
	image, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], spoil(image), 0o600))
}

func expectNoWrongRow(t *testing.T, node *rig.Node) {
	ctx, cancel := context.WithCancel(patient(t))
	go func() {
		node.ExitsWithin(rig.Patience)
		cancel()
	}()
	if err := rig.CheckFilled(ctx, node.Table(), damagedRows, damagedSize); ctx.Err() == nil {
		t.Errorf("the scan ended while the node still ran: %v", err)
	}
}

func TestDamageStopsTheNodeWithAdviceThatWorks(t *testing.T) {
	for _, harm := range []struct {
		name, file string
		spoil      func([]byte) []byte
	}{
		{"a bit of the log", "raft-*.log", flipBitOfRow},
		{"half the log", "raft-*.log", cutInHalf},
		{"a bit of the database", "rowboat.db", flipBitOfRow},
		{"half the database", "rowboat.db", cutInHalf},
		{"a bit of the identity", "identity", flipLastBit},
	} {
		t.Run(harm.name, func(t *testing.T) {
			node := start(t, threeNodes).Nodes[0]
			must(t, rig.Fill(node.Table(), damagedRows, damagedSize))
			damage(t, node, harm.file, harm.spoil)

			must(t, node.Launch(true))
			if node.AwaitReady() == nil { // Damage in the database shows when it is read.
				expectNoWrongRow(t, node)
			}
			expectHalt(t, node, node.Data, "replace this node")

			must(t, node.Replace())
			must(t, node.Start())
			must(t, node.AwaitReady())
			must(t, rig.CheckFilled(patient(t), node.Table(), damagedRows, damagedSize))
		})
	}
}

func TestAWipedNodeCannotComeBackAsItself(t *testing.T) {
	node := start(t, threeNodes).Nodes[0]
	node.Kill()
	must(t, os.RemoveAll(node.Data))
	must(t, node.Launch(true))
	expectHalt(t, node, "another data directory", "rowboat member remove")
}
