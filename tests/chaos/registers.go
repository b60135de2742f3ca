package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"cloud.google.com/go/bigtable"

	"chaos/check"
	"chaos/rig"
)

// registers reads, writes, deletes and conditionally writes rows through single-cluster profiles,
// at every node. Each row's history must be linearizable.
type registers struct {
	*run
	series []*series
}

func newRegisters(run *run) *registers {
	return &registers{run, seriesByCluster(run, "register", 200)}
}

// Readers are separate from writers, so that they go on at a node whose writes are stuck.
func (registers *registers) start() {
	for _, node := range registers.Nodes {
		registers.repeat(60*time.Millisecond, func(random *rand.Rand) { registers.read(random, node) })
		registers.repeat(120*time.Millisecond, func(random *rand.Rand) { registers.change(random, node) })
	}
}

func (registers *registers) read(random *rand.Rand, node *rig.Node) {
	series := chooseSeries(random, registers.series, node)
	row, _, _ := series.takeTurn()
	operation := check.Operation{Kind: check.Read, Node: node.Name}
	series.record(random, row, &operation, func(ctx context.Context) (err error) {
		operation.Result, err = registers.readPair(ctx, node.Client.Table(series.profile), row.key)
		return err
	})
}

// swap makes the mutation conditional on the row's value, which for 0 means on its absence.
func swap(ctx context.Context, table *bigtable.Table, key string, expected int64,
	mutation *bigtable.Mutation) (bool, error) {
	hasValue := bigtable.ValueRangeFilter(encode(expected), encode(expected+1))
	conditional := bigtable.NewCondMutation(hasValue, mutation, nil)
	if expected == 0 {
		conditional = bigtable.NewCondMutation(bigtable.PassAllFilter(), nil, mutation)
	}
	var matched bool
	err := table.Apply(ctx, key, conditional, bigtable.GetCondMutationResult(&matched))
	return matched == (expected != 0), err
}

func (registers *registers) change(random *rand.Rand, node *rig.Node) {
	series := chooseSeries(random, registers.series, node)
	table := node.Client.Table(series.profile)
	row, _, lastSeen := series.takeTurn()
	operation := check.Operation{Kind: check.Write, Node: node.Name, Value: registers.freshValue()}

	// On one timestamp the later stamp must win. On the server's, time must never go back.
	timestamp := []bigtable.Timestamp{rig.FixedTime, bigtable.ServerTime}[row.number%2]
	mutation := setPair(timestamp, operation.Value)
	call := func(ctx context.Context) error { return table.Apply(ctx, row.key, mutation) }
	switch choice := random.IntN(10); {
	case choice == 0:
		operation.Value = 0
		call = func(ctx context.Context) error { return rig.Delete(ctx, table, row.key) }
	case choice < 5:
		operation.Kind, operation.Expected = check.Swap, lastSeen
		call = func(ctx context.Context) (err error) {
			operation.Swapped, err = swap(ctx, table, row.key, lastSeen, mutation)
			return err
		}
	}
	series.record(random, row, &operation, call)
}

func (registers *registers) judge(final check.Rows) (string, error) {
	rows, calls, err := judgeRows(registers.series, func(row *row) error { return registers.linearizable(row, final) })
	return fmt.Sprintf("linearizability: %d reads, writes, deletes and swaps on %d rows", calls, rows), err
}
