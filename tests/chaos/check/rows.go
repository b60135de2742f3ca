package check

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
)

// A Cell holds a number.
type Cell struct {
	Family    string
	Timestamp int64
	Value     int64
}

// Rows is what a scan returned, by row key, with cells in order of family.
type Rows map[string][]Cell

// WholePair checks a row whose mutations all set or delete two families together.
func WholePair(cells []Cell, left, right string) error {
	byFamily := map[string]Cell{}
	for _, cell := range cells {
		byFamily[cell.Family] = Cell{Timestamp: cell.Timestamp, Value: cell.Value}
	}
	if byFamily[left] != byFamily[right] {
		return fmt.Errorf("it shows part of a mutation: %v", cells)
	}
	return nil
}

// Facts says which rows must exist and which must not, going by writes and deletes that have finished.
type Facts map[string]bool

// HoldIn checks a scan that must show them all, such as one after a consistent token.
func (facts Facts) HoldIn(rows Rows) error {
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		if _, exists := rows[key]; facts[key] && !exists {
			return fmt.Errorf("row %s was written, but is missing", key)
		} else if !facts[key] && exists {
			return fmt.Errorf("row %s was deleted or refused, but exists", key)
		}
	}
	return nil
}

// Converged compares whole scans of two nodes.
func Converged(first, second Rows) error {
	for _, rows := range []Rows{first, second} {
		for key := range rows {
			if !slices.Equal(first[key], second[key]) {
				return fmt.Errorf("row %s is %v in one and %v in the other", key, first[key], second[key])
			}
		}
	}
	return nil
}

// Query runs SQL on a database with SQLite's own shell, and changes nothing.
func Query(database, sql string) (string, error) {
	output, err := exec.Command("sqlite3", "-readonly", "-cmd", ".timeout 10000", database, sql).CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return "", fmt.Errorf("%s: %w: %.200s", database, err, text)
	}
	return text, nil
}

// Integrity runs SQLite's integrity check.
func Integrity(database string) error {
	answer, err := Query(database, "PRAGMA integrity_check")
	if err == nil && answer != "ok" {
		err = fmt.Errorf("%s: %.200s", database, answer)
	}
	return err
}
