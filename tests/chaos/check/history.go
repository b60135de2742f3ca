// Package check judges what clients saw. It knows nothing of how that was obtained.
package check

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/anishathalye/porcupine"
)

// Outcome is what a client knows of its request.
type Outcome int

const (
	Unknown Outcome = iota // It may take effect, at any time after it began.
	Succeeded
	Failed // It never takes effect.
)

func (outcome Outcome) String() string {
	return [...]string{"unknown", "succeeded", "failed"}[outcome]
}

type Kind int

const (
	Read Kind = iota
	Write
	Swap // A write, if the row holds the expected value.
	Increment
)

// An Operation acts on a row that holds one number. A missing row holds 0.
type Operation struct {
	Kind       Kind
	Node       string
	Value      int64 // To write or to add.
	Expected   int64 // By a Swap.
	Start, End time.Duration
	Outcome    Outcome
	Result     int64 // Of a Read or an Increment.
	Swapped    bool
}

func (operation Operation) String() string {
	action := [...]string{
		Read:      fmt.Sprint("read ", operation.Result),
		Write:     fmt.Sprint("write ", operation.Value),
		Swap:      fmt.Sprint("swap ", operation.Expected, " for ", operation.Value, ": ", operation.Swapped),
		Increment: fmt.Sprint("add ", operation.Value, ": ", operation.Result),
	}[operation.Kind]
	return fmt.Sprintf("%.4f to %.4f s at %s: %s (%v)", operation.Start.Seconds(),
		operation.End.Seconds(), operation.Node, action, operation.Outcome)
}

// step returns whether a row with this value could have given the answer, and its next value.
func (operation Operation) step(value int64) (bool, int64) {
	unanswered := operation.Outcome == Unknown
	switch operation.Kind {
	case Read:
		return operation.Result == value, value
	case Write:
		return true, operation.Value
	case Increment:
		return unanswered || operation.Result == value+operation.Value, value + operation.Value
	}
	if value == operation.Expected {
		return unanswered || operation.Swapped, operation.Value
	}
	return unanswered || !operation.Swapped, value
}

const searchLimit = 5 * time.Minute

// Linearizable checks one row's history. A search that runs out of time is not a pass.
func Linearizable(history []Operation) error {
	var operations []porcupine.Operation
	for _, operation := range history {
		end := int64(operation.End)
		if operation.Outcome == Unknown {
			end = math.MaxInt64
		}
		if operation.Outcome == Succeeded || (operation.Outcome == Unknown && operation.Kind != Read) {
			operations = append(operations,
				porcupine.Operation{Input: operation, Call: int64(operation.Start), Return: end})
		}
	}
	model := porcupine.Model{
		Init: func() any { return int64(0) },
		Step: func(value, operation, _ any) (bool, any) { return operation.(Operation).step(value.(int64)) },
	}
	switch porcupine.CheckOperationsTimeout(model, operations, searchLimit) {
	case porcupine.Ok:
		return nil
	case porcupine.Illegal:
		return errors.New("no order of its operations explains their answers")
	}
	return fmt.Errorf("no order of its operations was found in %v", searchLimit)
}
