package rig

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Controls is memory shared with shim/shim.c in one node. Its settings outlast restarts.
type Controls struct {
	clockOffset atomic.Int64
	syncDelay   atomic.Int64
	diskRoom    atomic.Int64
	failingSync atomic.Int64
}

// DiskRoom is how much room a node finds on its disk.
type DiskRoom int64

const (
	DiskAsItIs     DiskRoom = iota
	DiskNearlyFull          // 100 MiB seem free, and writes succeed.
	DiskFull                // No file can grow.
)

// FileKind names the files whose next sync is to fail.
type FileKind int64

const (
	NoFile FileKind = iota
	LogFile
	DatabaseFile
)

func mapControls(path string) (*Controls, error) {
	size := int(unsafe.Sizeof(Controls{}))
	if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	memory, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*Controls)(unsafe.Pointer(&memory[0])), nil
}

// SetClock makes the wall clock differ from the true time. The monotonic clock is left alone.
func (controls *Controls) SetClock(offset time.Duration) {
	controls.clockOffset.Store(int64(offset))
}

func (controls *Controls) DelaySyncs(delay time.Duration) {
	controls.syncDelay.Store(int64(delay))
}

func (controls *Controls) SetDiskRoom(room DiskRoom) {
	controls.diskRoom.Store(int64(room))
}

func (controls *Controls) FailNextSync(kind FileKind) {
	controls.failingSync.Store(int64(kind))
}
