package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"chaos/check"
	"chaos/rig"
)

// The search for an order takes twice as long with each write whose outcome is unknown.
const maxUnknownWrites = 5

// A row has a bounded history. When that is full, clients move on to a new row.
type row struct {
	key    string
	number int

	// Under the series' mutex.
	turns         int
	unknownWrites int
	lastSeen      int64
	history       []check.Operation
}

// A series is the rows that clients use, one after another, through one app profile.
type series struct {
	run      *run
	name     string
	profile  string
	maxTurns int

	mutex sync.Mutex
	rows  []*row
}

// seriesByCluster makes a series for each single-cluster profile.
func seriesByCluster(run *run, name string, maxTurns int) (all []*series) {
	for _, cluster := range run.Clusters {
		all = append(all, &series{run: run, name: name, profile: cluster[0].Cluster, maxTurns: maxTurns})
	}
	return all
}

// chooseSeries mostly stays in the node's own cluster, and otherwise makes the node forward.
func chooseSeries(random *rand.Rand, all []*series, node *rig.Node) *series {
	if random.IntN(5) == 0 {
		return pick(random, all)
	}
	return all[slices.IndexFunc(all, func(series *series) bool { return series.profile == node.Cluster })]
}

// takeTurn returns the current row, and how many turns were taken on it before.
func (series *series) takeTurn() (current *row, turn int, lastSeen int64) {
	series.mutex.Lock()
	defer series.mutex.Unlock()
	if count := len(series.rows); count > 0 {
		current = series.rows[count-1]
	}
	if current == nil || current.turns == series.maxTurns || current.unknownWrites >= maxUnknownWrites {
		number := len(series.rows)
		key := fmt.Sprintf("%s/%s/%06d", series.name, series.profile, number)
		current = &row{key: key, number: number}
		series.rows = append(series.rows, current)
	}
	current.turns++
	return current, current.turns - 1, current.lastSeen
}

// record times a call, which fills in the operation's answer, and adds it to the row's history.
func (series *series) record(random *rand.Rand, row *row, operation *check.Operation,
	call func(context.Context) error) {
	operation.Start = series.run.now()
	operation.Outcome = series.run.attempt(random, call)
	operation.End = series.run.now()

	series.mutex.Lock()
	defer series.mutex.Unlock()
	row.history = append(row.history, *operation)
	if operation.Kind == check.Read && operation.Outcome == check.Succeeded {
		row.lastSeen = operation.Result
	} else if operation.Kind != check.Read && operation.Outcome == check.Unknown {
		row.unknownWrites++
	}
}

// judgeRows applies a check to every row, and counts the rows and the operations that succeeded.
func judgeRows(all []*series, judge func(*row) error) (rows, succeeded int, err error) {
	var failures []error
	for _, series := range all {
		for _, row := range series.rows {
			rows++
			for _, operation := range row.history {
				if operation.Outcome == check.Succeeded {
					succeeded++
				}
			}
			if err := judge(row); err != nil && len(failures) < 5 {
				failures = append(failures, explain(err, "row %s", row.key), series.run.save(row))
			}
		}
	}
	return rows, succeeded, errors.Join(append(failures, needsSome(succeeded, all[0].name+" calls that succeeded"))...)
}

// linearizable ends the history with a read of the final scan, which shows up any lost write.
func (run *run) linearizable(row *row, final check.Rows) error {
	now := run.now()
	row.history = append(row.history, check.Operation{
		Kind: check.Read, Node: "every node", Start: now, End: now, Outcome: check.Succeeded,
		Result: valueOf(final[row.key], rig.Left),
	})
	return check.Linearizable(row.history)
}

// save writes a row's history beside the logs.
func (run *run) save(row *row) error {
	slices.SortFunc(row.history, func(left, right check.Operation) int { return cmp.Compare(left.Start, right.Start) })
	var text []byte
	for _, operation := range row.history {
		text = fmt.Appendln(text, operation)
	}
	name := strings.ReplaceAll(row.key, "/", "-") + ".history"
	return os.WriteFile(filepath.Join(run.Directory, name), text, 0o600)
}
