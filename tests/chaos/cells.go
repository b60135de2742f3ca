package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"cloud.google.com/go/bigtable"
	"google.golang.org/grpc/codes"

	"chaos/check"
	"chaos/rig"
)

// workloadRows leaves out what rig.Fill writes.
var workloadRows = bigtable.InfiniteRange("c")

// isExpected says whether a fault could have caused the error.
func isExpected(err error) bool {
	expected := []codes.Code{codes.OK, codes.Unavailable, codes.Unknown, codes.DeadlineExceeded,
		codes.ResourceExhausted}
	return errors.Is(err, context.DeadlineExceeded) || slices.Contains(expected, rig.CodeOf(err))
}

func encode(value int64) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(value))
}

// cellsOf gives -1, which nobody writes, for a value that is not a number.
func cellsOf(row bigtable.Row) (cells []check.Cell) {
	for family, items := range row {
		for _, item := range items {
			cell := check.Cell{Family: family, Timestamp: int64(item.Timestamp), Value: -1}
			if len(item.Value) == 8 {
				cell.Value = int64(binary.BigEndian.Uint64(item.Value))
			}
			cells = append(cells, cell)
		}
	}
	slices.SortStableFunc(cells, func(left, right check.Cell) int { return cmp.Compare(left.Family, right.Family) })
	return cells
}

// valueOf is the family's newest value, or 0.
func valueOf(cells []check.Cell, family string) int64 {
	for _, cell := range cells {
		if cell.Family == family {
			return cell.Value
		}
	}
	return 0
}

// setPair puts one value in two families, so that a read can see whether it arrived whole.
func setPair(timestamp bigtable.Timestamp, value int64) *bigtable.Mutation {
	mutation := bigtable.NewMutation()
	mutation.Set(rig.Left, rig.Column, timestamp, encode(value))
	mutation.Set(rig.Right, rig.Column, timestamp, encode(value))
	return mutation
}

func addToSum(amount int64) *bigtable.Mutation {
	mutation := bigtable.NewMutation()
	mutation.AddIntToCell(rig.Sum, rig.Column, rig.FixedTime, amount)
	return mutation
}

// readPair reads a row that setPair writes, and reports it unless it is whole.
func (run *run) readPair(ctx context.Context, table *bigtable.Table, key string) (int64, error) {
	row, err := table.ReadRow(ctx, key)
	cells := cellsOf(row)
	run.report(explain(check.WholePair(cells, rig.Left, rig.Right), "row %s", key))
	return valueOf(cells, rig.Left), err
}

func scan(ctx context.Context, node *rig.Node, keys bigtable.RowSet) (check.Rows, error) {
	rows := check.Rows{}
	err := node.Table().ReadRows(ctx, keys, func(row bigtable.Row) bool {
		rows[row.Key()] = cellsOf(row)
		return true
	})
	return rows, err
}

func scanPatiently(node *rig.Node, keys bigtable.RowSet) (rows check.Rows, err error) {
	err = rig.Eventually(func(ctx context.Context) error {
		rows, err = scan(ctx, node, keys)
		return err
	})
	return rows, explain(err, "scanning %s", node)
}
