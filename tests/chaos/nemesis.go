package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"chaos/rig"
)

// A fault begins in `inject`, which returns a description and the way to end it.
type fault struct {
	name   string
	inject func(*nemesis, *target) (detail string, undo func() error)
}

// A target is drawn before its fault, so that the schedule follows from the seed alone.
type target struct {
	random  *rand.Rand
	cluster []*rig.Node
	other   []*rig.Node // Another cluster.
	node    *rig.Node   // Of the first cluster. Often its leader.
}

// The nemesis runs a lane of faults for each of processes, the network, clocks and disks. A lane has
// one fault at a time, and the lanes overlap freely.
type nemesis struct {
	*run
	journal io.Writer

	// A node needs room to start, so a disk fills only while no node is starting.
	starting sync.Mutex

	tally  sync.Mutex
	counts map[string]int
}

func startNemesis(run *run, journal io.Writer) *nemesis {
	nemesis := &nemesis{run: run, journal: journal, counts: map[string]int{}}
	nemesis.startLane(processFaults, longAbsence)
	nemesis.startLane(networkFaults)
	nemesis.startLane(clockFaults)
	nemesis.startLane(diskFaults)
	return nemesis
}

// A lane deals its faults like a shuffled deck, so that even a short run meets most. After the
// first deck, some faults outlast every timeout of a node, and some are followed by a calm. Costly
// faults are in every eighth deck.
func (nemesis *nemesis) startLane(faults []fault, costly ...fault) {
	var deck []fault
	decks := 0
	nemesis.repeat(600*time.Millisecond, func(random *rand.Rand) {
		if len(deck) == 0 {
			deck = slices.Clone(faults)
			if decks++; decks%8 == 0 {
				deck = append(deck, costly...)
			}
			random.Shuffle(len(deck), reflect.Swapper(deck))
		}
		length, calm := between(random, 500*time.Millisecond, 2500*time.Millisecond), 500*time.Millisecond
		if decks > 1 && random.IntN(8) == 0 {
			length, calm = between(random, 3*time.Second, 15*time.Second), between(random, 0, 15*time.Second)
		}
		nemesis.hold(deck[0], nemesis.chooseTarget(random), length)
		deck = deck[1:]
		nemesis.sleep(calm)
	})
}

func (nemesis *nemesis) chooseTarget(random *rand.Rand) *target {
	order := random.Perm(len(nemesis.Clusters))
	target := &target{random: random, cluster: nemesis.Clusters[order[0]], other: nemesis.Clusters[order[1]]}
	target.node = pick(random, target.cluster)
	if random.IntN(3) > 0 {
		ctx, cancel := context.WithTimeout(nemesis.ongoing, 500*time.Millisecond)
		defer cancel()
		if leader := rig.Leader(ctx, target.cluster); leader != nil {
			target.node = leader
		}
	}
	return target
}

func (nemesis *nemesis) hold(fault fault, target *target, length time.Duration) {
	began := nemesis.now()
	detail, undo := fault.inject(nemesis, target)
	nemesis.note(began, fault.name+": "+detail)
	nemesis.sleep(length)
	nemesis.report(undo())
	nemesis.note(nemesis.now(), "end of "+fault.name)

	nemesis.tally.Lock()
	defer nemesis.tally.Unlock()
	nemesis.counts[fault.name]++
}

func (nemesis *nemesis) note(at time.Duration, text string) {
	fmt.Fprintf(nemesis.journal, "%s %9.3f %s\n", nemesis.began.Add(at).UTC().Format("15:04:05.000"), at.Seconds(), text)
}

func (nemesis *nemesis) restart(nodes ...*rig.Node) error {
	nemesis.starting.Lock()
	defer nemesis.starting.Unlock()
	return rig.Each(nodes, func(node *rig.Node) error {
		node.Controls.SetDiskRoom(rig.DiskAsItIs)
		return node.Start()
	})
}

func (nemesis *nemesis) summary() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(nemesis.counts)) {
		parts = append(parts, fmt.Sprint(name, " ", nemesis.counts[name]))
	}
	return strings.Join(parts, ", ")
}
