package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"chaos/rig"
)

const (
	rejoinValueSize   = 250_000
	rejoinMemoryLimit = 256 * rig.MiB
)

// startLoad writes rows of a kilobyte at each of the nodes, until the function it returns is called.
func startLoad(nodes []*rig.Node) func() []rig.Write {
	var writers []*rig.Writer
	for index := range 8 {
		table, prefix := nodes[index%len(nodes)].Table(), fmt.Sprint("load/", index)
		writers = append(writers, rig.StartWriter(table, prefix, rig.Noise(index, 1000), 2*time.Millisecond))
	}
	return func() (writes []rig.Write) {
		for _, writer := range writers {
			writes = append(writes, writer.Stop()...)
		}
		return writes
	}
}

// replaceUnderLoad returns once the node can serve reads again.
func replaceUnderLoad(node *rig.Node, others []*rig.Node) ([]rig.Write, error) {
	stopLoad := startLoad(others)
	node.Kill()
	began := time.Now()
	err := node.Replace()
	if err == nil {
		err = node.Start()
	}
	for err == nil && node.AwaitReady() != nil {
		if !node.Running() || time.Since(began) > time.Hour {
			err = fmt.Errorf("%s did not catch up: %s", node, node.LastWords())
		}
	}
	elapsed := time.Since(began)
	writes := stopLoad()
	longest, writeErr := rig.Longest(writes)
	if err = errors.Join(err, writeErr); err == nil {
		fmt.Printf("%s was back in %.1f s, under %.0f writes a second; none failed, and the slowest took %v\n",
			node, elapsed.Seconds(), float64(len(writes))/elapsed.Seconds(), longest.Round(time.Millisecond))
	}
	return writes, err
}

// rejoin fills a cluster, wipes a follower and brings it back, and watches every node's memory.
func rejoin(deployment *rig.Deployment, megabytes int) error {
	leader, err := rig.AwaitLeader(deployment.Nodes)
	if err != nil {
		return err
	}
	var peaks []func() int64
	for _, node := range deployment.Nodes {
		peaks = append(peaks, rig.WatchPeak(node.Memory))
	}
	rowCount := megabytes * 1_000_000 / rejoinValueSize
	if err := rig.Fill(leader.Table(), rowCount, rejoinValueSize); err != nil {
		return err
	}
	fmt.Printf("Wrote %d MB in %d rows\n", megabytes, rowCount)

	wiped := rig.Without(deployment.Nodes, leader)[0]
	writes, err := replaceUnderLoad(wiped, rig.Without(deployment.Nodes, wiped))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	table := wiped.Table()
	err = errors.Join(rig.CheckFilled(ctx, table, rowCount, rejoinValueSize), rig.CheckWritten(table, writes))
	if err != nil {
		return explain(err, "reading from %s", wiped)
	}
	fmt.Printf("%s has every row\n", wiped)

	for index, node := range deployment.Nodes {
		peak := peaks[index]()
		fmt.Printf("%s peaked at %d MiB of its own memory (target %d)\n", node, peak/rig.MiB, rejoinMemoryLimit/rig.MiB)
		if peak >= rejoinMemoryLimit {
			err = errors.Join(err, fmt.Errorf("%s missed its target", node))
		}
	}
	return err
}
