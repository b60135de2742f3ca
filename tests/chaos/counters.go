package main

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"time"

	"cloud.google.com/go/bigtable"

	"chaos/check"
	"chaos/rig"
)

// counters increments rows through single-cluster profiles, and adds to sums in all clusters at
// once. Every addition must count once if it succeeded, and never if it failed.
type counters struct {
	*run
	increments []*series
	sums       *series
}

func newCounters(run *run) *counters {
	return &counters{
		run:        run,
		increments: seriesByCluster(run, "counter", check.CounterPlaces),
		sums:       &series{run: run, name: "sum", profile: rig.AnyCluster, maxTurns: check.CounterPlaces},
	}
}

func (counters *counters) start() {
	for _, node := range counters.Nodes {
		counters.repeat(300*time.Millisecond, func(random *rand.Rand) { counters.increment(random, node) })
		counters.repeat(300*time.Millisecond, func(random *rand.Rand) { counters.add(random, node) })
	}
}

func (counters *counters) increment(random *rand.Rand, node *rig.Node) {
	series := chooseSeries(random, counters.increments, node)
	row, place, _ := series.takeTurn()
	operation := check.Operation{Kind: check.Increment, Node: node.Name, Value: check.Amount(place)}
	rule := bigtable.NewReadModifyWrite()
	rule.Increment(rig.Left, rig.Column, operation.Value)
	series.record(random, row, &operation, func(ctx context.Context) error {
		answer, err := node.Client.Table(series.profile).ApplyReadModifyWrite(ctx, row.key, rule)
		operation.Result = valueOf(cellsOf(answer), rig.Left)
		return err
	})
}

func (counters *counters) add(random *rand.Rand, node *rig.Node) {
	row, place, _ := counters.sums.takeTurn()
	operation := check.Operation{Kind: check.Increment, Node: node.Name, Value: check.Amount(place)}
	counters.sums.record(random, row, &operation, func(ctx context.Context) error {
		return node.Client.Table(rig.AnyCluster).Apply(ctx, row.key, addToSum(operation.Value))
	})
}

func checkTotal(row *row, total int64) error {
	additions := make([]check.Outcome, row.turns)
	for _, operation := range row.history {
		additions[bits.TrailingZeros64(uint64(operation.Value))/2] = operation.Outcome
	}
	return check.Counter(total, additions)
}

func (counters *counters) judge(final check.Rows) (string, error) {
	_, increments, incrementErr := judgeRows(counters.increments, func(row *row) error {
		if err := checkTotal(row, valueOf(final[row.key], rig.Left)); err != nil {
			return err
		}
		return counters.linearizable(row, final)
	})
	_, additions, sumErr := judgeRows([]*series{counters.sums}, func(row *row) error {
		return checkTotal(row, valueOf(final[row.key], rig.Sum))
	})
	summary := fmt.Sprintf("counters: %d increments and %d additions to sums, each counted once", increments, additions)
	return summary, errors.Join(incrementErr, sumErr)
}
