// Chaos harms real Rowboat processes and judges what their clients see. Run it with scripts/chaos.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"chaos/rig"
)

// A command has the shape of its deployment, and runs once that is up.
type command struct {
	shape rig.Shape
	run   func(*rig.Deployment) error
}

func chooseCommand(arguments []string) (command, error) {
	name := "soak"
	if len(arguments) > 0 && !strings.HasPrefix(arguments[0], "-") {
		name, arguments = arguments[0], arguments[1:]
	}
	flags := flag.NewFlagSet("scripts/chaos "+name, flag.ExitOnError)
	chosen := command{shape: rig.Shape{Clusters: 1, Nodes: 3}}
	switch name {
	case "soak":
		length := flags.Duration("time", time.Minute, "how long faults go on, such as 20s or 30m")
		seed := flags.Uint64("seed", rand.Uint64N(1e6), "chooses the faults and the operations")
		chosen.shape = rig.Shape{Clusters: 3, Nodes: 3, Links: true}
		chosen.run = func(deployment *rig.Deployment) error { return soak(deployment, *length, *seed) }
	case "failover":
		rounds := flags.Uint("rounds", 20, "of each way to end a leader")
		chosen.run = func(deployment *rig.Deployment) error { return failover(deployment, max(*rounds, 1)) }
	case "rejoin":
		megabytes := flags.Uint("megabytes", 5000, "of data in the cluster")
		chosen.run = func(deployment *rig.Deployment) error { return rejoin(deployment, int(*megabytes)) }
	default:
		return chosen, fmt.Errorf("there is no command %q; try --help", name)
	}
	_ = flags.Parse(arguments) // It exits on an error.
	if flags.NArg() > 0 {
		return chosen, fmt.Errorf("unexpected argument %q; try --help", flags.Arg(0))
	}
	return chosen, nil
}

func (chosen command) runIn(directory string) error {
	deployment, err := rig.New(directory, chosen.shape)
	if err == nil {
		err = deployment.Start()
	}
	if err == nil {
		err = chosen.run(deployment)
	}
	return errors.Join(deployment.Close(), err)
}

func main() {
	chosen, err := chooseCommand(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripts/chaos:", err)
		os.Exit(2)
	}
	directory, err := os.MkdirTemp("", "run-")
	if err == nil {
		err = chosen.runIn(directory)
	}
	if err != nil {
		fmt.Printf("%v\nFAIL: logs and data are in %s\n", err, directory)
		os.Exit(1)
	}
	os.RemoveAll(directory)
	fmt.Println("PASS")
}
