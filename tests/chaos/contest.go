package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"chaos/check"
	"chaos/rig"
)

// contest sets, adds to and deletes the same rows in all clusters at once. No read may see part of
// a mutation, and the rows give the check of convergence its conflicts.
type contest struct {
	*run
	turns     atomic.Int64
	succeeded atomic.Int64
}

const turnsPerContestedRow = 12

func (contest *contest) start() {
	for _, node := range contest.Nodes {
		contest.repeat(300*time.Millisecond, func(random *rand.Rand) { contest.step(random, node) })
	}
}

func contestedRow(turn int64) string {
	return fmt.Sprintf("contest/%06d", turn/turnsPerContestedRow)
}

func (contest *contest) step(random *rand.Rand, node *rig.Node) {
	key := contestedRow(contest.turns.Add(1))
	table := node.Client.Table(rig.AnyCluster)
	outcome := contest.attempt(random, func(ctx context.Context) error {
		switch random.IntN(6) {
		case 0:
			return rig.Delete(ctx, table, key)
		case 1:
			return table.Apply(ctx, key, addToSum(contest.freshValue()))
		case 2, 3:
			return table.Apply(ctx, key, setPair(rig.FixedTime, contest.freshValue()))
		}
		_, err := contest.readPair(ctx, table, key)
		return err
	})
	if outcome == check.Succeeded {
		contest.succeeded.Add(1)
	}
}

func (contest *contest) judge(final check.Rows) (string, error) {
	calls := int(contest.succeeded.Load())
	summary := fmt.Sprintf("whole mutations: %d calls on rows that all clusters write", calls)
	for turn := int64(0); turn <= contest.turns.Load(); turn += turnsPerContestedRow {
		key := contestedRow(turn)
		if err := check.WholePair(final[key], rig.Left, rig.Right); err != nil {
			return summary, explain(err, "row %s", key)
		}
	}
	return summary, needsSome(calls, "calls on contested rows")
}
