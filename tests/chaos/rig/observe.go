package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	MiB = 1 << 20

	// Patience bounds every wait for something that must happen, on a machine that may be busy.
	Patience = 90 * time.Second
)

// Eventually repeats an attempt until it succeeds. After Patience, it returns the last error.
func Eventually(attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for {
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (node *Node) get(ctx context.Context, page string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+node.HTTP+page, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s%s: %s", node, page, strings.TrimSpace(string(body)))
	}
	return body, err
}

// Status is a node's entry on the /status page.
type Status struct {
	Name string
	Role string
}

// Survey is the /status page as this node serves it, by node name.
func (node *Node) Survey(ctx context.Context) (map[string]Status, error) {
	body, err := node.get(ctx, "/status")
	if err != nil {
		return nil, err
	}
	var page struct{ Clusters []struct{ Nodes []Status } }
	err = json.Unmarshal(body, &page)
	survey := map[string]Status{}
	for _, cluster := range page.Clusters {
		for _, status := range cluster.Nodes {
			survey[status.Name] = status
		}
	}
	return survey, err
}

// Leader returns the first of a cluster's nodes to say that it leads, or nil.
func Leader(ctx context.Context, cluster []*Node) *Node {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan *Node, len(cluster))
	for _, node := range cluster {
		go func() {
			if survey, _ := node.Survey(ctx); survey[node.Name].Role == "leader" {
				answers <- node
			} else {
				answers <- nil
			}
		}()
	}
	for range cluster {
		if leader := <-answers; leader != nil {
			return leader
		}
	}
	return nil
}

// AwaitLeader waits until all the nodes are ready and one of them leads.
func AwaitLeader(cluster []*Node) (leader *Node, err error) {
	if err := Each(cluster, (*Node).AwaitReady); err != nil {
		return nil, err
	}
	err = Eventually(func(ctx context.Context) error {
		if leader = Leader(ctx, cluster); leader == nil {
			return fmt.Errorf("none of %v leads", cluster)
		}
		return nil
	})
	return leader, err
}

// Memory is the node's anonymous resident memory, which leaves out the page cache. It is 0 for a
// node that is not running.
func (node *Node) Memory() int64 {
	if !node.Running() {
		return 0
	}
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.process.Load().command.Process.Pid))
	_, line, _ := strings.Cut(string(text), "RssAnon:")
	var kibibytes int64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes << 10
}

// WatchPeak samples a quantity every 10 ms. The function that it returns ends that, and gives the
// largest sample.
func WatchPeak(sample func() int64) func() int64 {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		peak := sample()
		for {
			select {
			case <-stop:
				result <- max(peak, sample())
				return
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, sample())
			}
		}
	}()
	return sync.OnceValue(func() int64 {
		close(stop)
		return <-result
	})
}

// FileSize adds up the files that match a pattern.
func FileSize(pattern string) (size int64) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if details, err := os.Stat(path); err == nil {
			size += details.Size()
		}
	}
	return size
}

func (node *Node) LogSize() int64 {
	return FileSize(filepath.Join(node.Data, "raft-*"))
}

func (node *Node) WALSize() int64 {
	return FileSize(node.Database() + "-wal")
}
