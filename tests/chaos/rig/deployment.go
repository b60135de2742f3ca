// Package rig runs real Rowboat nodes on loopback, with the means to harm them.
//
// $ROWBOAT names the program, and $CHAOS_SHIM the library built from shim/shim.c.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Shape is what a deployment is founded with.
type Shape struct {
	Clusters int
	Nodes    int  // In each cluster.
	Links    bool // Whether nodes reach each other through links that can be cut.
}

// A Deployment keeps all its files in one directory. Its clusters are named a, b, c and so on, and
// the nodes of cluster a are a1, a2, a3.
type Deployment struct {
	Directory string
	Nodes     []*Node
	Clusters  [][]*Node

	ports *ports
	links map[[2]*Node]*Link

	mutex   sync.Mutex
	crashes []error
}

// New prepares a deployment without starting it. Close it even after an error.
func New(directory string, shape Shape) (deployment *Deployment, err error) {
	deployment = &Deployment{Directory: directory, links: map[[2]*Node]*Link{}}
	if os.Getenv("ROWBOAT") == "" || os.Getenv("CHAOS_SHIM") == "" {
		return deployment, errors.New("$ROWBOAT and $CHAOS_SHIM are not set; use scripts/chaos")
	}
	if deployment.ports, err = reservePorts(); err != nil {
		return deployment, err
	}
	for index := range shape.Clusters {
		cluster := string(rune('a' + index))
		for number := range shape.Nodes {
			if err := deployment.addNode(fmt.Sprint(cluster, number+1), cluster); err != nil {
				return deployment, err
			}
		}
		deployment.Clusters = append(deployment.Clusters, slices.Clone(deployment.Nodes[index*shape.Nodes:]))
	}
	for _, node := range deployment.Nodes {
		if err := deployment.configure(node, shape.Links); err != nil {
			return deployment, err
		}
	}
	return deployment, nil
}

func (deployment *Deployment) addNode(name, cluster string) (err error) {
	node := &Node{Name: name, Cluster: cluster, deployment: deployment}
	node.GRPC, node.HTTP, node.Peer = deployment.ports.take(), deployment.ports.take(), deployment.ports.take()
	node.Data, node.Config = node.file(""), node.file(".conf")
	if node.Controls, err = mapControls(node.file(".controls")); err != nil {
		return err
	}
	if node.Client, err = Connect(node); err != nil {
		return err
	}
	deployment.Nodes = append(deployment.Nodes, node)
	return nil
}

func (deployment *Deployment) configure(node *Node, withLinks bool) error {
	var text strings.Builder
	for _, other := range deployment.Nodes {
		peer := other.Peer
		if withLinks && other != node {
			link, err := openLink(other.Peer)
			if err != nil {
				return err
			}
			deployment.links[[2]*Node{node, other}] = link
			peer = link.listener.Addr().String()
		}
		fmt.Fprintf(&text, "[node %s]\ncluster = %s\ngrpc = %s\nhttp = %s\npeer = %s\n",
			other.Name, other.Cluster, other.GRPC, other.HTTP, peer)
	}
	return os.WriteFile(node.Config, []byte(text.String()), 0o600)
}

// Start runs every node, and creates the table and the app profiles.
func (deployment *Deployment) Start() error {
	if err := Each(deployment.Nodes, (*Node).Start); err != nil {
		return err
	}
	if err := Each(deployment.Nodes, (*Node).AwaitReady); err != nil {
		return err
	}
	return deployment.createSchema()
}

// Close kills what still runs, and reports every node that stopped without being asked to.
func (deployment *Deployment) Close() error {
	for _, node := range deployment.Nodes {
		if node.Running() {
			node.Kill()
		}
		node.Client.Close()
	}
	for _, link := range deployment.links {
		link.close()
	}
	if deployment.ports != nil {
		deployment.ports.claim.Close()
	}
	return deployment.Crashes()
}

func (deployment *Deployment) noteCrash(crash error) {
	deployment.mutex.Lock()
	defer deployment.mutex.Unlock()
	deployment.crashes = append(deployment.crashes, crash)
}

func (deployment *Deployment) Crashes() error {
	deployment.mutex.Lock()
	defer deployment.mutex.Unlock()
	return errors.Join(deployment.crashes...)
}

// CutOneWay harms the link from each sender to each receiver.
func (deployment *Deployment) CutOneWay(senders, receivers []*Node, state LinkState) {
	for _, sender := range senders {
		for _, receiver := range receivers {
			if sender != receiver {
				deployment.links[[2]*Node{sender, receiver}].Set(state)
			}
		}
	}
}

// Cut harms the links between two sets of nodes, both ways.
func (deployment *Deployment) Cut(left, right []*Node, state LinkState) {
	deployment.CutOneWay(left, right, state)
	deployment.CutOneWay(right, left, state)
}

func (deployment *Deployment) Heal() {
	deployment.CutOneWay(deployment.Nodes, deployment.Nodes, Open)
}

// Rowboat runs an operator's command. An error holds what it printed.
func Rowboat(arguments ...string) error {
	output, err := exec.Command(os.Getenv("ROWBOAT"), arguments...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("rowboat %s: %w\n%s", strings.Join(arguments, " "), err, output)
	}
	return nil
}

// Replace wipes a stopped node and enrols it again, as an operator would. It is left stopped.
// The deployment must have no links, since an added node's address is the same for all.
func (node *Node) Replace() error {
	if err := os.RemoveAll(node.Data); err != nil {
		return err
	}
	if err := Rowboat("member", "remove", node.Name, "--config", node.Config); err != nil {
		return err
	}
	return Rowboat("member", "add", "--config", node.Config, "--node", node.Name)
}

// Each runs an action on all the items at once.
func Each[Item any](items []Item, action func(Item) error) error {
	failures := make([]error, len(items))
	var group sync.WaitGroup
	for index, item := range items {
		group.Add(1)
		go func() {
			defer group.Done()
			failures[index] = action(item)
		}()
	}
	group.Wait()
	return errors.Join(failures...)
}

// Without returns the nodes that are not among the excluded.
func Without(nodes []*Node, excluded ...*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool {
		return slices.Contains(excluded, node)
	})
}
