// The otter contender. bench/README.md describes the protocol.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/maypok86/otter/v2"
	"github.com/maypok86/otter/v2/stats"
)

const batchKeys = 4096

// Keys and values are arrays, which otter stores inside its nodes: no allocation of their own,
// and no pointer to follow.
type (
	stringKey [20]byte
	value     [100]byte
)

type tally struct{ operations, misses, checksum uint64 }

func (t *tally) add(other tally) {
	t.operations += other.operations
	t.misses += other.misses
	t.checksum += other.checksum
}

type contender[K comparable] struct {
	cache     *otter.Cache[K, value]
	workload  string
	sequence  []K
	nextBatch atomic.Uint64
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func readKeys[K comparable](path string) []K {
	var key K
	bytes := must(os.ReadFile(path))
	return unsafe.Slice((*K)(unsafe.Pointer(&bytes[0])), len(bytes)/int(unsafe.Sizeof(key)))
}

// freshValue sets one byte: Go has no fast way to fill an array with anything but zero.
func freshValue(seed int) value {
	return value{byte(seed)}
}

// newCache keeps the default executor, which is faster than running maintenance on the caller.
func newCache[K comparable](capacity int) *otter.Cache[K, value] {
	return otter.Must(&otter.Options[K, value]{
		MaximumSize:      capacity,
		InitialCapacity:  capacity,
		ExpiryCalculator: otter.ExpiryWriting[K, value](10 * time.Minute),
		StatsRecorder:    stats.NewCounter(),
		Clock:            otter.NewCoarseClock(10 * time.Millisecond),
	})
}

func (c *contender[K]) fill(keys []K) {
	for i, key := range keys {
		c.cache.Set(key, freshValue(i))
	}
	c.cache.CleanUp()
	fmt.Println("ok")
}

func (c *contender[K]) run(threads int, duration time.Duration) {
	tallies := make(chan tally, threads)
	start := time.Now()
	for range threads {
		go func() { tallies <- c.replayUntil(start.Add(duration)) }()
	}
	var total tally
	for range threads {
		total.add(<-tallies)
	}
	fmt.Println(total.operations, total.misses, time.Since(start).Nanoseconds(), total.checksum)
}

func (c *contender[K]) replayUntil(deadline time.Time) (total tally) {
	batches := uint64(len(c.sequence) / batchKeys)
	for time.Now().Before(deadline) {
		first := (c.nextBatch.Add(1) - 1) % batches * batchKeys
		total.add(c.replayBatch(c.sequence[first : first+batchKeys]))
	}
	return total
}

func (c *contender[K]) replayBatch(keys []K) tally {
	cache, mixed, evict := c.cache, c.workload == "mixed", c.workload == "evict"
	result := tally{operations: batchKeys}
	for i, key := range keys {
		if mixed && i%4 == 0 {
			cache.Set(key, freshValue(i))
		} else if hit, found := cache.GetIfPresent(key); found {
			result.checksum += uint64(hit[0])
		} else {
			result.misses++
			if evict {
				cache.Set(key, freshValue(i))
			}
		}
	}
	return result
}

func serve[K comparable](workload string, capacity int, sequencePath string) {
	sequence := readKeys[K](sequencePath)
	tuneRuntime()
	c := &contender[K]{cache: newCache[K](capacity), workload: workload, sequence: sequence}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var threads, milliseconds int
		line := input.Text()
		if path, found := strings.CutPrefix(line, "fill "); found {
			c.fill(readKeys[K](path))
		} else {
			must(fmt.Sscanf(line, "run %d %d", &threads, &milliseconds))
			c.run(threads, time.Duration(milliseconds)*time.Millisecond)
		}
	}
}

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: otter integer|string read|mixed|evict CAPACITY KEY_FILE")
	}
	workload, capacity, sequencePath := os.Args[2], must(strconv.Atoi(os.Args[3])), os.Args[4]
	switch os.Args[1] {
	case "integer":
		serve[uint64](workload, capacity, sequencePath)
	case "string":
		serve[stringKey](workload, capacity, sequencePath)
	default:
		log.Fatal("unknown key type: ", os.Args[1])
	}
}
