package check

import "fmt"

// CounterPlaces is how many additions one counter can take.
const CounterPlaces = 30

// Amount is what a counter's nth addition adds. Each has a base-4 digit of the total to itself, so
// a lost or doubled addition cannot hide among those whose outcome is unknown.
func Amount(place int) int64 {
	return 1 << (2 * place)
}

// Counter checks a total against the outcomes of the additions, which are in order of place.
func Counter(total int64, additions []Outcome) error {
	for place, outcome := range additions {
		times := total / Amount(place) % 4
		allowed := (times == 0 && outcome != Succeeded) || (times == 1 && outcome != Failed)
		if !allowed {
			return fmt.Errorf("addition %d (%v) took effect %d times", place, outcome, times)
		}
	}
	if total < 0 || total >= Amount(len(additions)) {
		return fmt.Errorf("the total of %d holds more than was ever added", total)
	}
	return nil
}
