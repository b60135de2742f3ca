package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"chaos/check"
	"chaos/rig"
)

// A run is what the workloads and the faults of one soak share.
type run struct {
	*rig.Deployment
	seed    uint64
	began   time.Time
	ongoing context.Context // Ends when time is up, or at the first violation.
	end     context.CancelFunc
	workers sync.WaitGroup
	streams uint64 // Of random numbers handed out.

	lastValue atomic.Int64
	outcomes  [3]atomic.Int64

	mutex      sync.Mutex
	violations []error
}

// A workload acts as clients do, and afterwards judges a scan of the healed deployment.
type workload interface {
	start()
	judge(final check.Rows) (summary string, err error)
}

func (run *run) now() time.Duration {
	return time.Since(run.began)
}

// freshValue is never 0, and never the same twice.
func (run *run) freshValue() int64 {
	return run.lastValue.Add(1)
}

// report does nothing if there is no violation.
func (run *run) report(violation error) {
	if violation == nil {
		return
	}
	run.mutex.Lock()
	defer run.mutex.Unlock()
	run.violations = append(run.violations, fmt.Errorf("at %.3f s: %w", run.now().Seconds(), violation))
	run.end()
}

func (run *run) sleep(duration time.Duration) {
	select {
	case <-run.ongoing.Done():
	case <-time.After(duration):
	}
}

// repeat runs a step in the background until the run ends, with pauses of about the given length.
func (run *run) repeat(pause time.Duration, step func(*rand.Rand)) {
	run.streams++
	random := rand.New(rand.NewPCG(run.seed, run.streams))
	run.workers.Add(1)
	go func() {
		defer run.workers.Done()
		for run.ongoing.Err() == nil {
			step(random)
			run.sleep(between(random, 0, 2*pause))
		}
	}()
}

// attempt makes one call. Most clients give up soon, but some wait for the node's own verdict.
func (run *run) attempt(random *rand.Rand, call func(context.Context) error) check.Outcome {
	limit := 2 * time.Second
	if random.IntN(4) == 0 {
		limit = 15 * time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	err := call(ctx)
	if !isExpected(err) {
		run.report(fmt.Errorf("a sound request got an answer that no fault explains: %w", err))
	}
	outcome := rig.OutcomeOf(err)
	run.outcomes[outcome].Add(1)
	return outcome
}

func between(random *rand.Rand, shortest, longest time.Duration) time.Duration {
	return shortest + time.Duration(random.Int64N(int64(longest-shortest)+1))
}

func pick[Item any](random *rand.Rand, items []Item) Item {
	return items[random.IntN(len(items))]
}

// awaitRecovery requires every node to serve again, and replication to catch up.
func awaitRecovery(deployment *rig.Deployment) error {
	return rig.Each(deployment.Nodes, func(node *rig.Node) error {
		return explain(errors.Join(node.AwaitReady(), node.Client.AwaitReplication()), "%s did not recover", node)
	})
}

// converge scans every node, and returns the rows if they all agree.
func converge(deployment *rig.Deployment) (check.Rows, error) {
	first := deployment.Nodes[0]
	rows, err := scanPatiently(first, workloadRows)
	if err != nil {
		return nil, err
	}
	return rows, rig.Each(deployment.Nodes[1:], func(node *rig.Node) error {
		others, err := scanPatiently(node, workloadRows)
		if err == nil {
			err = check.Converged(rows, others)
		}
		return explain(err, "comparing %s with %s", first, node)
	})
}

// settle lets the deployment recover, and then crashes every node at once. What was acknowledged
// must survive that, and no abandoned request is left in memory, to be applied between two scans.
func settle(deployment *rig.Deployment) error {
	if err := awaitRecovery(deployment); err != nil {
		return err
	}
	for _, node := range deployment.Nodes {
		node.Kill()
	}
	if err := rig.Each(deployment.Nodes, (*rig.Node).Start); err != nil {
		return err
	}
	return awaitRecovery(deployment)
}

func stopAndCheck(node *rig.Node) error {
	if err := node.Stop(); err != nil {
		return err
	}
	return check.Integrity(node.Database())
}

func (run *run) judge(workloads []workload) error {
	if err := settle(run.Deployment); err != nil {
		return err
	}
	final, err := converge(run.Deployment)
	if err != nil {
		return err
	}
	fmt.Printf("ok   convergence: %d nodes hold the same %d rows\n", len(run.Nodes), len(final))
	var failures []error
	conclude := func(summary string, err error) {
		fmt.Printf("%-4s %s\n", map[bool]string{true: "ok", false: "BAD"}[err == nil], summary)
		failures = append(failures, err)
	}
	for _, workload := range workloads {
		conclude(workload.judge(final))
	}
	conclude("replicas: rowboat verify", rig.Rowboat("verify", "--http", run.Nodes[0].HTTP))
	conclude("databases: SQLite's integrity check, after a clean stop", rig.Each(run.Nodes, stopAndCheck))
	return errors.Join(failures...)
}

func soak(deployment *rig.Deployment, length time.Duration, seed uint64) error {
	fmt.Printf("Seed %d: %v of faults on 3 clusters of 3 nodes\n", seed, length)
	journal, err := os.Create(filepath.Join(deployment.Directory, "faults.log"))
	if err != nil {
		return err
	}
	defer journal.Close()
	run := &run{Deployment: deployment, seed: seed, began: time.Now()}
	run.ongoing, run.end = context.WithTimeout(context.Background(), length)
	defer run.end()

	workloads := []workload{newRegisters(run), newCounters(run), &contest{run: run}, newTokens(run)}
	for _, workload := range workloads {
		workload.start()
	}
	nemesis := startNemesis(run, journal)
	run.repeat(time.Second, func(*rand.Rand) {
		if run.Crashes() != nil {
			run.end()
		}
	})
	run.workers.Wait()

	fmt.Println("Faults:", nemesis.summary())
	fmt.Printf("Calls: %d succeeded, %d failed, %d unknown\n", run.outcomes[check.Succeeded].Load(),
		run.outcomes[check.Failed].Load(), run.outcomes[check.Unknown].Load())
	if len(run.violations) > 0 || run.Crashes() != nil {
		return errors.Join(run.violations...) // Closing the deployment reports the crashes.
	}
	return run.judge(workloads)
}

// explain adds context to an error, if there is one.
func explain(err error, format string, arguments ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, arguments...), err)
}

// needsSome keeps a check from passing because it had nothing to look at.
func needsSome(count int, what string) error {
	if count == 0 {
		return fmt.Errorf("there were no %s, so the run proves nothing; give it more time", what)
	}
	return nil
}
