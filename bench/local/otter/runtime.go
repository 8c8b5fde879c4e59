package main

import (
	"log"
	"runtime/debug"
	"syscall"
)

const (
	gcPercent = 400
	heapBytes = 3 << 30
)

// tuneRuntime gives otter what flags give the JVM: rare collections, and a heap on huge pages.
// Go has no setting for the latter, so a large block is marked and then freed for reuse.
func tuneRuntime() {
	debug.SetGCPercent(gcPercent)
	if err := syscall.Madvise(make([]byte, heapBytes), syscall.MADV_HUGEPAGE); err != nil {
		log.Print("otter runs without huge pages: ", err)
	}
	debug.FreeOSMemory()
}
