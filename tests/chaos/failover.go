package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"chaos/rig"
)

// An ending is one way to lose a leader.
type ending struct {
	name   string
	target time.Duration // For the median pause.
	end    func(leader *rig.Node) error
}

var endings = []ending{
	{"kill -9", 1500 * time.Millisecond, func(leader *rig.Node) error {
		leader.Kill()
		return nil
	}},
	// No connection breaks, as when a machine loses power, so the others have to time out.
	{"SIGSTOP", 1500 * time.Millisecond, func(leader *rig.Node) error {
		leader.Signal(syscall.SIGSTOP)
		return nil
	}},
	{"SIGTERM", 100 * time.Millisecond, (*rig.Node).Stop},
}

// measurePause ends the leader under a writer at each other node, and returns the slowest write.
func measurePause(cluster []*rig.Node, ending ending, round uint) (time.Duration, error) {
	leader, err := rig.AwaitLeader(cluster)
	if err != nil {
		return 0, err
	}
	followers := rig.Without(cluster, leader)
	var writers []*rig.Writer
	for _, node := range followers {
		prefix := fmt.Sprint(ending.name, "/", round, "/", node)
		writers = append(writers, rig.StartWriter(node.Table(), prefix, []byte("value"), time.Millisecond))
	}
	time.Sleep(300*time.Millisecond + rand.N(200*time.Millisecond)) // To any phase of the heartbeats.
	endedAt := time.Now()
	err = errors.Join(ending.end(leader), rig.Each(writers, (*rig.Writer).AwaitProgress))
	time.Sleep(100 * time.Millisecond) // A write that slipped through may have come before the pause.

	var writes []rig.Write
	for _, writer := range writers {
		writes = append(writes, writer.Stop()...)
	}
	leader.Kill()
	err = errors.Join(err, leader.Start(), rig.CheckWritten(leader.Table(), writes))
	pause, writeErr := rig.Longest(slices.DeleteFunc(writes, func(write rig.Write) bool {
		return write.Err == nil && write.End.Before(endedAt)
	}))
	return pause, errors.Join(err, writeErr)
}

// failover measures how long writes pause at the other nodes when a leader goes.
func failover(deployment *rig.Deployment, rounds uint) error {
	var misses []error
	fmt.Printf("The slowest write at the other two nodes, over %d rounds:\n", rounds)
	for _, ending := range endings {
		var pauses []time.Duration
		for round := range rounds {
			pause, err := measurePause(deployment.Nodes, ending, round)
			if err != nil {
				return explain(err, "after %s", ending.name)
			}
			pauses = append(pauses, pause.Round(time.Millisecond))
		}
		slices.Sort(pauses)
		median := pauses[rounds/2]
		fmt.Printf("%-8s median %v (target %v), least %v, most %v, no error\n", ending.name, median,
			ending.target, pauses[0], pauses[rounds-1])
		if median > ending.target {
			misses = append(misses, fmt.Errorf("%s missed its target", ending.name))
		}
	}
	return errors.Join(misses...)
}
