package main

import (
	"fmt"
	"syscall"
	"time"

	"chaos/rig"
)

var processFaults = []fault{
	{"kill", func(nemesis *nemesis, target *target) (string, func() error) {
		return nemesis.kill(target.node)
	}},
	{"kill of a cluster", func(nemesis *nemesis, target *target) (string, func() error) {
		return nemesis.kill(target.cluster...)
	}},
	{"kill in two clusters", func(nemesis *nemesis, target *target) (string, func() error) {
		return nemesis.kill(target.node, pick(target.random, target.other))
	}},
	{"pause", pause},
	{"graceful stop", stopGracefully},
	{"failed sync", failSync},
}

var longAbsence = fault{"absence beyond the log", leaveBehind}

var networkFaults = []fault{
	cut("node cut off", func(target *target, all []*rig.Node) (_, _ []*rig.Node) {
		return []*rig.Node{target.node}, all
	}),
	cut("node cut from its cluster", func(target *target, _ []*rig.Node) (_, _ []*rig.Node) {
		return []*rig.Node{target.node}, target.cluster
	}),
	cut("link cut", func(target *target, _ []*rig.Node) (_, _ []*rig.Node) {
		return []*rig.Node{target.node}, []*rig.Node{pick(target.random, rig.Without(target.cluster, target.node))}
	}),
	cut("cluster cut off", func(target *target, all []*rig.Node) (_, _ []*rig.Node) {
		return target.cluster, rig.Without(all, target.cluster...)
	}),
	cut("two clusters cut apart", func(target *target, _ []*rig.Node) (_, _ []*rig.Node) {
		return target.cluster, target.other
	}),
	{"links stalled one by one", clog},
}

var clockFaults = []fault{
	{"clock skew", func(_ *nemesis, target *target) (string, func() error) {
		return moveClocks(target, 2*time.Second, target.node)
	}},
	{"clock jump", func(_ *nemesis, target *target) (string, func() error) {
		return moveClocks(target, 12*time.Hour, target.node)
	}},
	{"clock jump of a cluster", func(_ *nemesis, target *target) (string, func() error) {
		return moveClocks(target, 12*time.Hour, target.cluster...)
	}},
}

var diskFaults = []fault{
	{"nearly full disk", func(nemesis *nemesis, target *target) (string, func() error) {
		return nemesis.fill(target.node, rig.DiskNearlyFull)
	}},
	{"full disk", func(nemesis *nemesis, target *target) (string, func() error) {
		return nemesis.fill(target.node, rig.DiskFull)
	}},
	{"slow disk", slowDisk},
}

func (nemesis *nemesis) kill(nodes ...*rig.Node) (string, func() error) {
	for _, node := range nodes {
		node.Kill()
	}
	return fmt.Sprint(nodes), func() error { return nemesis.restart(nodes...) }
}

// leaveBehind writes more than the log keeps while a node is down, so that it needs a copy.
func leaveBehind(nemesis *nemesis, target *target) (string, func() error) {
	detail, undo := nemesis.kill(target.node)
	table := rig.Without(target.cluster, target.node)[0].Table()
	ballast := rig.Noise(0, rig.MiB)
	for written := 0; written < 150 && nemesis.ongoing.Err() == nil; {
		if rig.Put(nemesis.ongoing, table, rig.BulkRow(written%50), ballast) == nil {
			written++
		} else {
			nemesis.sleep(100 * time.Millisecond)
		}
	}
	return detail, undo
}

func pause(_ *nemesis, target *target) (string, func() error) {
	target.node.Signal(syscall.SIGSTOP)
	return target.node.Name, func() error {
		target.node.Signal(syscall.SIGCONT)
		return nil
	}
}

func stopGracefully(nemesis *nemesis, target *target) (string, func() error) {
	nemesis.report(target.node.Stop())
	return target.node.Name, func() error { return nemesis.restart(target.node) }
}

// A node that is cut off may have nothing to sync, so it is killed if it has not stopped.
func failSync(nemesis *nemesis, target *target) (string, func() error) {
	node := target.node
	node.ExpectExit()
	node.Controls.FailNextSync(rig.LogFile)
	return node.Name, func() error {
		node.Kill()
		node.Controls.FailNextSync(rig.NoFile)
		return nemesis.restart(node)
	}
}

func (nemesis *nemesis) heal() error {
	nemesis.Heal()
	return nil
}

// cut makes a fault of the links between two sides: in either direction or both, in silence or
// with broken connections.
func cut(name string, sides func(target *target, all []*rig.Node) (left, right []*rig.Node)) fault {
	return fault{name, func(nemesis *nemesis, target *target) (string, func() error) {
		left, right := sides(target, nemesis.Nodes)
		state := pick(target.random, []rig.LinkState{rig.Stalled, rig.Broken})
		direction := pick(target.random, []string{"<->", "<->", "->", "<-"})
		if direction != "<-" {
			nemesis.CutOneWay(left, right, state)
		}
		if direction != "->" {
			nemesis.CutOneWay(right, left, state)
		}
		return fmt.Sprint(left, direction, right, " ", state), nemesis.heal
	}}
}

// clog stalls what some nodes send, one node after another, and frees them in another order.
func clog(nemesis *nemesis, target *target) (string, func() error) {
	var victims []*rig.Node
	for _, index := range target.random.Perm(len(nemesis.Nodes))[:4] {
		victims = append(victims, nemesis.Nodes[index])
	}
	setInTurn := func(state rig.LinkState) {
		for _, index := range target.random.Perm(len(victims)) {
			nemesis.CutOneWay(victims[index:index+1], nemesis.Nodes, state)
			nemesis.sleep(between(target.random, 0, 200*time.Millisecond))
		}
	}
	setInTurn(rig.Stalled)
	return fmt.Sprint(victims), func() error {
		setInTurn(rig.Open)
		return nil
	}
}

// Half of the clocks that move stay wrong until they are next moved.
func moveClocks(target *target, reach time.Duration, nodes ...*rig.Node) (string, func() error) {
	set := func(offset time.Duration) {
		for _, node := range nodes {
			node.Controls.SetClock(offset)
		}
	}
	offset := between(target.random, -reach, reach).Round(time.Millisecond)
	set(offset)
	finalOffset := pick(target.random, []time.Duration{0, offset})
	return fmt.Sprint(nodes, " by ", offset, ", then ", finalOffset), func() error {
		set(finalOffset)
		return nil
	}
}

func (nemesis *nemesis) fill(node *rig.Node, room rig.DiskRoom) (string, func() error) {
	nemesis.starting.Lock()
	defer nemesis.starting.Unlock()
	node.Controls.SetDiskRoom(room)
	return node.Name, func() error {
		node.Controls.SetDiskRoom(rig.DiskAsItIs)
		return nil
	}
}

func slowDisk(_ *nemesis, target *target) (string, func() error) {
	delay := between(target.random, 20*time.Millisecond, time.Second).Round(time.Millisecond)
	target.node.Controls.DelaySyncs(delay)
	return fmt.Sprint(target.node, " by ", delay), func() error {
		target.node.Controls.DelaySyncs(0)
		return nil
	}
}
