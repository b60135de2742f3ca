package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// The same blocks as in tests/support/ports.c, so that all tests can run at once.
const (
	lowestPort = 10240
	blockCount = 80
	blockSize  = 128
)

// ports is a block of loopback ports. A listener on the first keeps other tests away.
type ports struct {
	claim net.Listener
	last  int
}

func loopback(port int) string {
	return fmt.Sprintf("127.0.0.1:%d", port)
}

func areFree(first, end int) bool {
	for port := first; port < end; port++ {
		listener, err := net.Listen("tcp", loopback(port))
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}

func reservePorts() (*ports, error) {
	for _, block := range rand.Perm(blockCount) {
		start := lowestPort + block*blockSize
		claim, err := net.Listen("tcp", loopback(start))
		if err != nil {
			continue
		}
		if areFree(start+1, start+blockSize) {
			return &ports{claim, start}, nil
		}
		claim.Close()
	}
	return nil, errors.New("no block of loopback ports is free")
}

func (block *ports) take() string {
	block.last++
	return loopback(block.last)
}
