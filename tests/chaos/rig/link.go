package rig

import (
	"io"
	"net"
	"sync"
)

// LinkState is what a link does with the bytes that it is given.
type LinkState int

const (
	Open    LinkState = iota
	Stalled           // Holds them in silence, and delivers them late if it opens again.
	Broken            // Closes every connection.
)

func (state LinkState) String() string {
	return [...]string{"open", "stalled", "broken"}[state]
}

// A Link relays the connections that one node dials to another. A node sends only on connections
// that it has dialled, so a link carries one direction.
type Link struct {
	listener net.Listener
	target   string

	mutex       sync.Mutex
	changed     sync.Cond
	state       LinkState
	connections map[net.Conn]bool
}

func openLink(target string) (*Link, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	link := &Link{listener: listener, target: target, connections: map[net.Conn]bool{}}
	link.changed.L = &link.mutex
	go link.accept()
	return link, nil
}

func (link *Link) close() {
	link.listener.Close()
	link.Set(Broken)
}

func (link *Link) Set(state LinkState) {
	link.mutex.Lock()
	defer link.mutex.Unlock()
	link.state = state
	link.changed.Broadcast()
	if state == Broken {
		for connection := range link.connections {
			connection.Close()
		}
	}
}

func (link *Link) accept() {
	for {
		sender, err := link.listener.Accept()
		if err != nil {
			return
		}
		go link.relay(sender)
	}
}

// passes waits out a stall, and returns whether the link is then open.
func (link *Link) passes() bool {
	link.mutex.Lock()
	defer link.mutex.Unlock()
	for link.state == Stalled {
		link.changed.Wait()
	}
	return link.state == Open
}

func (link *Link) track(connection net.Conn) (release func()) {
	link.mutex.Lock()
	defer link.mutex.Unlock()
	link.connections[connection] = true
	return func() {
		link.mutex.Lock()
		defer link.mutex.Unlock()
		delete(link.connections, connection)
		connection.Close()
	}
}

func (link *Link) relay(sender net.Conn) {
	defer link.track(sender)()
	if !link.passes() {
		return
	}
	receiver, err := net.Dial("tcp", link.target)
	if err != nil {
		return
	}
	go link.pump(receiver, sender)
	link.pump(sender, receiver)
}

// pump passes on the end of a connection like its bytes: a stall holds that back too.
func (link *Link) pump(from io.Reader, to io.WriteCloser) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		count, err := from.Read(buffer)
		if !link.passes() || err != nil {
			return
		}
		if _, err := to.Write(buffer[:count]); err != nil {
			return
		}
	}
}
