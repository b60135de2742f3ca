package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"cloud.google.com/go/bigtable"

	"chaos/check"
)

// A Write is one call of a Writer.
type Write struct {
	Row        string
	Start, End time.Time
	Err        error
}

// A Writer writes one new row after another to a node, and never sends one again.
type Writer struct {
	stop context.CancelFunc
	done chan struct{}

	mutex  sync.Mutex
	writes []Write
}

// StartWriter writes rows whose keys begin with the prefix, and pauses between them.
func StartWriter(table *bigtable.Table, prefix string, value []byte, pause time.Duration) *Writer {
	ongoing, stop := context.WithCancel(context.Background())
	writer := &Writer{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(writer.done)
		for number := 0; ongoing.Err() == nil; number++ {
			writer.write(table, fmt.Sprintf("%s/%08d", prefix, number), value)
			time.Sleep(pause)
		}
	}()
	return writer
}

func (writer *Writer) write(table *bigtable.Table, row string, value []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	write := Write{Row: row, Start: time.Now()}
	write.Err = Put(ctx, table, row, value)
	write.End = time.Now()
	writer.mutex.Lock()
	defer writer.mutex.Unlock()
	writer.writes = append(writer.writes, write)
}

// AwaitProgress returns once a write that begins after this call has succeeded.
func (writer *Writer) AwaitProgress() error {
	since := time.Now()
	return Eventually(func(context.Context) error {
		writer.mutex.Lock()
		defer writer.mutex.Unlock()
		if count := len(writer.writes); count > 0 && writer.writes[count-1].Start.After(since) {
			return writer.writes[count-1].Err
		}
		return fmt.Errorf("no write has finished since %v", since)
	})
}

// Stop waits for the write under way, and returns all of them.
func (writer *Writer) Stop() []Write {
	writer.stop()
	<-writer.done
	return writer.writes
}

// Longest is the time that the slowest write took. It fails if any write did.
func Longest(writes []Write) (longest time.Duration, err error) {
	for _, write := range writes {
		if write.Err != nil {
			return 0, fmt.Errorf("cannot write %s: %w", write.Row, write.Err)
		}
		longest = max(longest, write.End.Sub(write.Start))
	}
	return longest, nil
}

// CheckWritten fails if the table lacks a row whose write succeeded, or has one that was refused.
func CheckWritten(table *bigtable.Table, writes []Write) error {
	facts, rows := check.Facts{}, check.Rows{}
	for _, write := range writes {
		if outcome := OutcomeOf(write.Err); outcome != check.Unknown {
			facts[write.Row] = outcome == check.Succeeded
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	keys := slices.Sorted(maps.Keys(facts))
	if len(keys) == 0 {
		return errors.New("no write has a known outcome")
	}
	err := table.ReadRows(ctx, bigtable.NewClosedRange(keys[0], keys[len(keys)-1]), func(row bigtable.Row) bool {
		rows[row.Key()] = nil
		return true
	}, bigtable.RowFilter(bigtable.StripValueFilter()))
	if err != nil {
		return err
	}
	return facts.HoldIn(rows)
}
