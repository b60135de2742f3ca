package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A Node is one `rowboat serve`, through all its restarts.
type Node struct {
	Name, Cluster    string
	GRPC, HTTP, Peer string
	Data             string   // The data directory.
	Config           string   // Its own file, in which the others' peer addresses may be links.
	Launcher         []string // A command that the node is run under, if any.
	Controls         *Controls
	Client           *Client

	deployment *Deployment
	process    atomic.Pointer[process]
}

type process struct {
	command   *exec.Cmd
	logOffset int64
	mayExit   atomic.Bool
	exited    chan struct{}
}

func (node *Node) String() string {
	return node.Name
}

func (node *Node) file(extension string) string {
	return filepath.Join(node.deployment.Directory, node.Name+extension)
}

func (node *Node) Database() string {
	return filepath.Join(node.Data, "rowboat.db")
}

func (node *Node) command() *exec.Cmd {
	arguments := slices.Concat(node.Launcher, []string{
		"env", "LD_PRELOAD=" + os.Getenv("CHAOS_SHIM"), "CHAOS_CONTROLS=" + node.file(".controls"),
		"ASAN_OPTIONS=verify_asan_link_order=0:" + os.Getenv("ASAN_OPTIONS"),
		os.Getenv("ROWBOAT"), "serve", "--config", node.Config, "--node", node.Name,
	})
	command := exec.Command(arguments[0], arguments[1:]...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// Launch starts the process and does not wait for it. An exit is a crash unless `mayExit`.
func (node *Node) Launch(mayExit bool) error {
	log, err := os.OpenFile(node.file(".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	started := &process{command: node.command(), exited: make(chan struct{})}
	started.logOffset = FileSize(log.Name())
	started.mayExit.Store(mayExit)
	started.command.Stdout, started.command.Stderr = log, log
	if err := started.command.Start(); err != nil {
		return err
	}
	node.process.Store(started)
	go func() {
		err := started.command.Wait()
		if !started.mayExit.Load() {
			node.deployment.noteCrash(fmt.Errorf("%s stopped by itself (%v): %s", node, err,
				node.LastWords()))
		}
		close(started.exited)
	}()
	return nil
}

// Start returns once the node answers, with or without a leader.
func (node *Node) Start() error {
	if err := node.Launch(false); err != nil {
		return err
	}
	return node.await("/healthz")
}

// AwaitReady returns once the node has a leader and has caught up with it.
func (node *Node) AwaitReady() error {
	return node.await("/readyz")
}

func (node *Node) await(page string) error {
	err := Eventually(func(ctx context.Context) error {
		if !node.Running() {
			return nil
		}
		_, err := node.get(ctx, page)
		return err
	})
	if !node.Running() {
		return fmt.Errorf("%s is not running: %s", node, node.LastWords())
	}
	return err
}

func (node *Node) Running() bool {
	return node.process.Load() != nil && !node.ExitsWithin(0)
}

func (node *Node) ExitsWithin(limit time.Duration) bool {
	exited := node.process.Load().exited
	select {
	case <-exited:
		return true
	default:
	}
	select {
	case <-exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// ExitCode is -1 after a fatal signal. The node must have exited.
func (node *Node) ExitCode() int {
	return node.process.Load().command.ProcessState.ExitCode()
}

// ExpectExit keeps the end of the running process from counting as a crash.
func (node *Node) ExpectExit() {
	node.process.Load().mayExit.Store(true)
}

// Signal does nothing to a node that has exited.
func (node *Node) Signal(signal syscall.Signal) {
	_ = node.process.Load().command.Process.Signal(signal)
}

func (node *Node) Kill() {
	node.ExpectExit()
	node.Signal(syscall.SIGKILL)
	<-node.process.Load().exited
}

// Stop sends SIGTERM, and fails unless the node then exits cleanly.
func (node *Node) Stop() error {
	node.ExpectExit()
	node.Signal(syscall.SIGTERM)
	if !node.ExitsWithin(Patience) {
		node.Kill()
		return errors.New(node.Name + " did not stop on SIGTERM")
	}
	if code := node.ExitCode(); code != 0 {
		return fmt.Errorf("%s exited with %d on SIGTERM: %s", node, code, node.LastWords())
	}
	return nil
}

// Log is what the latest process has written.
func (node *Node) Log() string {
	text, err := os.ReadFile(node.file(".log"))
	if err != nil {
		return err.Error()
	}
	return string(text[node.process.Load().logOffset:])
}

// LastWords is the last line of the log.
func (node *Node) LastWords() string {
	text := strings.TrimSpace(node.Log())
	return text[strings.LastIndexByte(text, '\n')+1:]
}
