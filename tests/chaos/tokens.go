package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"cloud.google.com/go/bigtable"
	"google.golang.org/grpc/codes"

	"chaos/check"
	"chaos/rig"
)

// tokens works in rounds. A round writes new rows, deletes an earlier round's rows, each in any
// cluster, and takes a token. Once that is consistent, every cluster must show all of it.
//
// A delete thus follows a write that another cluster took, whose clock may be hours ahead.
type tokens struct {
	*run

	mutex      sync.Mutex
	facts      check.Facts // For the final scan.
	deletable  []string    // Rows that every cluster is known to have, and that no round still reads.
	consistent int
	refused    int // Checks that said no.
}

func newTokens(run *run) *tokens {
	return &tokens{run: run, facts: check.Facts{}}
}

// Rounds overlap, so that tokens are also requested in the middle of long partitions.
func (tokens *tokens) start() {
	tokens.repeat(400*time.Millisecond, func(random *rand.Rand) {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		tokens.workers.Add(1)
		go func() {
			defer tokens.workers.Done()
			tokens.round(own)
		}()
	})
}

func (tokens *tokens) takeDeletable() (keys []string) {
	tokens.mutex.Lock()
	defer tokens.mutex.Unlock()
	keys, tokens.deletable = tokens.deletable, nil
	keys = keys[:min(len(keys), 2)]
	for _, key := range keys {
		delete(tokens.facts, key)
	}
	return keys
}

// change returns the facts that follow from the outcomes of its writes and deletes.
func (tokens *tokens) change(random *rand.Rand) check.Facts {
	facts := check.Facts{}
	for _, key := range tokens.takeDeletable() {
		table := pick(random, tokens.Nodes).Table()
		outcome := tokens.attempt(random, func(ctx context.Context) error { return rig.Delete(ctx, table, key) })
		if outcome != check.Unknown {
			facts[key] = outcome == check.Failed
		}
	}
	for _, index := range random.Perm(len(tokens.Clusters)) {
		key := fmt.Sprintf("token/%08d", tokens.freshValue())
		table := pick(random, tokens.Clusters[index]).Table()
		outcome := tokens.attempt(random, func(ctx context.Context) error { return rig.Put(ctx, table, key, encode(1)) })
		if outcome != check.Unknown {
			facts[key] = outcome == check.Succeeded
		}
	}
	return facts
}

// insist repeats a call, at any of the nodes, until it succeeds or the run ends.
func (tokens *tokens) insist(random *rand.Rand, nodes []*rig.Node, call func(context.Context, *rig.Node) error) bool {
	for tokens.ongoing.Err() == nil {
		ctx, cancel := context.WithTimeout(tokens.ongoing, 3*time.Second)
		err := call(ctx, pick(random, nodes))
		cancel()
		if err == nil {
			return true
		}
		tokens.sleep(100 * time.Millisecond)
	}
	return false
}

func (tokens *tokens) awaitToken(random *rand.Rand) bool {
	var token string
	return tokens.insist(random, tokens.Nodes, func(ctx context.Context, node *rig.Node) (err error) {
		token, err = node.Client.GenerateToken(ctx)
		return err
	}) && tokens.insist(random, tokens.Nodes, func(ctx context.Context, node *rig.Node) error {
		err := node.Client.CheckToken(ctx, token)
		if errors.Is(err, rig.ErrNotConsistent) {
			tokens.mutex.Lock()
			defer tokens.mutex.Unlock()
			tokens.refused++
		} else if rig.CodeOf(err) == codes.InvalidArgument {
			tokens.report(explain(err, "%s refused a sound token", node))
		}
		return err
	})
}

// readEverywhere asks all clusters at once, to give a token that is early no time to come true.
func (tokens *tokens) readEverywhere(seed uint64, facts check.Facts) bool {
	keys := bigtable.RowList(slices.Collect(maps.Keys(facts)))
	err := rig.Each(tokens.Clusters, func(cluster []*rig.Node) error {
		tokens.insist(rand.New(rand.NewPCG(seed, 0)), cluster, func(ctx context.Context, node *rig.Node) error {
			rows, err := scan(ctx, node, keys)
			if err == nil {
				tokens.report(explain(facts.HoldIn(rows), "at %s, after a consistent token", node))
			}
			return err
		})
		return tokens.ongoing.Err()
	})
	return err == nil
}

func (tokens *tokens) round(random *rand.Rand) {
	facts := tokens.change(random)
	confirmed := len(facts) > 0 && tokens.awaitToken(random) && tokens.readEverywhere(random.Uint64(), facts)

	tokens.mutex.Lock()
	defer tokens.mutex.Unlock()
	maps.Copy(tokens.facts, facts)
	if !confirmed {
		return
	}
	tokens.consistent++
	for key, exists := range facts {
		if exists {
			tokens.deletable = append(tokens.deletable, key)
		}
	}
}

func (tokens *tokens) judge(final check.Rows) (string, error) {
	summary := fmt.Sprintf("tokens: %d consistent and then read in every cluster; %d checks said not yet",
		tokens.consistent, tokens.refused)
	return summary, errors.Join(tokens.facts.HoldIn(final), needsSome(len(tokens.facts), "rows under tokens"))
}
