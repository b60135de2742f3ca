package scenarios

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	"google.golang.org/grpc/codes"

	"chaos/rig"
)

// mountVolume puts the node's data on a real file system of 288 MiB, in a namespace that lasts as
// long as the test. It returns the path by which the test reaches that.
func mountVolume(t *testing.T, node *rig.Node) string {
	must(t, os.Mkdir(node.Data, 0o700))
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=288m volume "$0" && echo && read -r _`, node.Data)
	var complaint strings.Builder
	holder.Stderr = &complaint
	input, inputErr := holder.StdinPipe()
	output, outputErr := holder.StdoutPipe()
	must(t, errors.Join(inputErr, outputErr, holder.Start()))
	if _, err := output.Read(make([]byte, 1)); err != nil {
		_ = holder.Wait()
		t.Skip("this machine allows no user namespace: ", complaint.String())
	}
	t.Cleanup(func() {
		input.Close()
		_ = holder.Wait()
	})
	pid := fmt.Sprint(holder.Process.Pid)
	node.Launcher = []string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials"}
	return filepath.Join("/proc", pid, "root", node.Data)
}

// fillVolume leaves only so many bytes free, and returns the way to undo that.
func fillVolume(t *testing.T, volume string, left int64) (empty func()) {
	filler, err := os.Create(filepath.Join(volume, "filler"))
	must(t, err)
	defer filler.Close()
	for block := make([]byte, rig.MiB); err == nil; {
		_, err = filler.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	must(t, filler.Truncate(rig.FileSize(filler.Name())-left))
	return func() { must(t, os.Remove(filler.Name())) }
}

func isDiskFull(err error) bool {
	return rig.CodeOf(err) == codes.ResourceExhausted && strings.Contains(err.Error(), "is full")
}

// A write that is taken just before the disk fills may wait for room, so each gets only a second.
func awaitRefusal(t *testing.T, node *rig.Node) {
	t.Helper()
	must(t, rig.Eventually(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := rig.Put(ctx, node.Table(), "refused", nil); !isDiskFull(err) {
			return fmt.Errorf("a write at %s gave %v", node, err)
		}
		return nil
	}))
}

func awaitWrites(t *testing.T, node *rig.Node) {
	t.Helper()
	must(t, rig.Eventually(func(ctx context.Context) error { return rig.Put(ctx, node.Table(), "accepted", nil) }))
}

func TestAFullDiskRefusesWritesServesReadsAndRecovers(t *testing.T) {
	deployment := prepare(t, oneNode)
	node := deployment.Nodes[0]
	volume := mountVolume(t, node)
	must(t, deployment.Start())
	writer := startWriter(t, node)
	must(t, rig.Fill(node.Table(), 100, 100_000))

	node.Signal(syscall.SIGSTOP) // Or it might flush its rows while there is still room.
	empty := fillVolume(t, volume, 0)
	node.Signal(syscall.SIGCONT)
	awaitLog(t, node, "nearly full")
	awaitRefusal(t, node)
	awaitLog(t, node, "trying again until there is space") // The rows could not be flushed.
	must(t, rig.CheckFilled(patient(t), node.Table(), 100, 100_000))

	empty()
	must(t, writer.AwaitProgress())
	writes := writer.Stop()
	node.Kill()
	must(t, node.Start())
	must(t, rig.CheckFilled(patient(t), node.Table(), 100, 100_000))
	must(t, rig.CheckWritten(node.Table(), writes))
}

func TestANodeThatCrashedOnAFullDiskStartsOnceThereIsRoom(t *testing.T) {
	deployment := prepare(t, oneNode)
	node := deployment.Nodes[0]
	volume := mountVolume(t, node)
	must(t, deployment.Start())
	must(t, rig.Fill(node.Table(), 100, 100_000))
	empty := fillVolume(t, volume, 0)
	node.Kill()

	must(t, node.Launch(true))
	expectHalt(t, node, "Make room on the disk")
	empty()
	must(t, node.Start())
	must(t, rig.CheckFilled(patient(t), node.Table(), 100, 100_000))
	awaitWrites(t, node)
}

func TestDroppingRowsMakesRoomOnADiskThatTheyFilled(t *testing.T) {
	deployment := prepare(t, oneNode)
	node := deployment.Nodes[0]
	volume := mountVolume(t, node)
	must(t, deployment.Start())
	must(t, rig.Fill(node.Table(), 24, rig.MiB))
	awaitCheckpoint(t, filepath.Join(volume, filepath.Base(node.Database())), 24*rig.MiB)
	fillVolume(t, volume, 185*rig.MiB) // A little less than a node keeps in reserve.
	awaitRefusal(t, node)

	_, err := adminpb.NewBigtableTableAdminClient(node.Client.Connection).DropRowRange(patient(t),
		&adminpb.DropRowRangeRequest{
			Name:   rig.TableName,
			Target: &adminpb.DropRowRangeRequest_RowKeyPrefix{RowKeyPrefix: []byte("bulk/")},
		})
	must(t, err)
	awaitWrites(t, node)
}

func TestAFullFollowerCostsNothingAndAFullClusterRefusesWrites(t *testing.T) {
	deployment := start(t, threeNodes)
	leader := leaderOf(t, deployment.Nodes)
	follower := rig.Without(deployment.Nodes, leader)[0]
	follower.Controls.SetDiskRoom(rig.DiskFull)
	awaitLog(t, follower, "nearly full")
	must(t, rig.Fill(leader.Table(), 100, 100_000))
	must(t, rig.CheckFilled(patient(t), follower.Table(), 100, 100_000))
	follower.Controls.SetDiskRoom(rig.DiskAsItIs)

	for _, node := range deployment.Nodes {
		node.Controls.SetDiskRoom(rig.DiskNearlyFull)
	}
	for _, node := range deployment.Nodes {
		awaitRefusal(t, node)
		must(t, rig.CheckFilled(patient(t), node.Table(), 100, 100_000))
	}
	for _, node := range deployment.Nodes {
		node.Controls.SetDiskRoom(rig.DiskAsItIs)
	}
	for _, node := range deployment.Nodes {
		awaitWrites(t, node)
	}
}
