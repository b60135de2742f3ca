package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Each case is a sound record, and the same with one fault planted.
func expectCaught(t *testing.T, name string, sound, planted error) {
	t.Helper()
	if sound != nil {
		t.Errorf("%s: the sound record is refused: %v", name, sound)
	}
	if planted == nil {
		t.Errorf("%s goes unnoticed", name)
	}
}

// inTurn checks operations that do not overlap.
func inTurn(history ...Operation) error {
	for index := range history {
		history[index].Start = time.Duration(2 * index)
		history[index].End = time.Duration(2*index + 1)
	}
	return Linearizable(history)
}

func read(result int64) Operation {
	return Operation{Kind: Read, Result: result, Outcome: Succeeded}
}

func write(value int64, outcome Outcome) Operation {
	return Operation{Kind: Write, Value: value, Outcome: outcome}
}

func swap(expected, value int64, swapped bool) Operation {
	return Operation{Kind: Swap, Expected: expected, Value: value, Swapped: swapped, Outcome: Succeeded}
}

func increment(amount, result int64) Operation {
	return Operation{Kind: Increment, Value: amount, Result: result, Outcome: Succeeded}
}

func TestLinearizableCatchesPlantedHistories(t *testing.T) {
	one, two, unsure := write(1, Succeeded), write(2, Succeeded), write(2, Unknown)
	expectCaught(t, "a stale read", inTurn(one, two, read(2)), inTurn(one, two, read(1)))
	expectCaught(t, "a lost write", inTurn(one, read(1)), inTurn(one, read(0)))
	expectCaught(t, "a refused write that is applied",
		inTurn(write(1, Failed), read(0)), inTurn(write(1, Failed), read(1)))
	expectCaught(t, "a write that is seen and then unseen",
		inTurn(one, unsure, read(1), read(2)), inTurn(one, unsure, read(2), read(1)))
	expectCaught(t, "a write that is applied twice",
		inTurn(unsure, read(2), one, read(1)), inTurn(unsure, read(2), one, read(2)))
	expectCaught(t, "two swaps of one value",
		inTurn(one, swap(1, 2, true), swap(1, 3, false)), inTurn(one, swap(1, 2, true), swap(1, 3, true)))
	expectCaught(t, "a swap that misses its value", inTurn(one, swap(1, 2, true)), inTurn(one, swap(1, 2, false)))
	expectCaught(t, "a doubled increment",
		inTurn(increment(1, 1), increment(4, 5)), inTurn(increment(1, 1), increment(4, 6)))
}

func TestLinearizableOrdersOnlyWhatDoesNotOverlap(t *testing.T) {
	oldReadAt := func(start time.Duration) error {
		return Linearizable([]Operation{
			{Kind: Write, Value: 1, Start: 10, End: 20, Outcome: Succeeded},
			{Kind: Read, Result: 0, Start: start, End: 30, Outcome: Succeeded},
		})
	}
	expectCaught(t, "an old value after the write has ended", oldReadAt(19), oldReadAt(21))
}

func TestCounterCatchesPlantedTotals(t *testing.T) {
	additions := []Outcome{Succeeded, Unknown, Failed, Succeeded, Unknown}
	total := Amount(0) + Amount(3) + Amount(4)
	for name, excess := range map[string]int64{
		"a lost addition":                   -Amount(3),
		"a doubled addition":                Amount(0),
		"a doubled unknown addition":        Amount(4),
		"a refused addition that counts":    Amount(2),
		"an addition that nobody asked for": Amount(5),
	} {
		expectCaught(t, name, Counter(total, additions), Counter(total+excess, additions))
	}
}

func TestWholePairCatchesPartOfAMutation(t *testing.T) {
	pair := func(cells ...Cell) error { return WholePair(cells, "left", "right") }
	left, right := Cell{"left", 1, 7}, Cell{"right", 1, 7}
	expectCaught(t, "a mix of two writes", pair(left, right), pair(left, Cell{"right", 1, 8}))
	expectCaught(t, "half a delete", pair(), pair(right))
}

func TestFactsCatchPlantedScans(t *testing.T) {
	facts, cells := Facts{"written": true, "deleted": false}, []Cell{{"left", 1, 1}}
	sound := facts.HoldIn(Rows{"written": cells, "unsure": cells})
	expectCaught(t, "a token that is true early", sound, facts.HoldIn(Rows{}))
	expectCaught(t, "a deleted row that returns", sound, facts.HoldIn(Rows{"written": cells, "deleted": cells}))
}

func TestConvergedCatchesPlantedDifferences(t *testing.T) {
	rows := Rows{"row": {{"left", 1, 1}}}
	for name, other := range map[string]Rows{
		"a missing row":     {},
		"an extra row":      {"row": rows["row"], "extra": rows["row"]},
		"another value":     {"row": {{"left", 1, 2}}},
		"another timestamp": {"row": {{"left", 2, 1}}},
	} {
		expectCaught(t, name, Converged(rows, rows), Converged(rows, other))
	}
}

func TestIntegrityCatchesPlantedDamage(t *testing.T) {
	database := filepath.Join(t.TempDir(), "planted.db")
	expectCaught(t, "a missing database", nil, Integrity(database))

	script := "CREATE TABLE words (word); CREATE INDEX by_word ON words (word); INSERT INTO words VALUES ('oar')"
	if output, err := exec.Command("sqlite3", database, script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	sound := Integrity(database)
	image, err := os.ReadFile(database)
	if err != nil {
		t.Fatal(err)
	}
	image[len(image)-1] ^= 1 // In the index's only entry.
	if err := os.WriteFile(database, image, 0o600); err != nil {
		t.Fatal(err)
	}
	expectCaught(t, "an index that differs from its table", sound, Integrity(database))
}
