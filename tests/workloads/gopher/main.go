// gopher KIND...: burns CPU time in each of these kinds of Go stack.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink int

// The kinds that need C add themselves.
var kinds = map[string]func(){
	"plain": plain, "goroutine": goroutine, "deep": deep, "clock": clock, "collect": collect, "alone": alone,
}

func repeat(seconds float64, work func()) {
	for until := cpuSeconds() + seconds; cpuSeconds() < until; {
		work()
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

//go:noinline
func leaf() {
	value := 1
	for left := 1000000; left > 0; left-- {
		value = value*value + left
	}
	sink += value
}

//go:noinline
func plain() { repeat(0.06, leaf) }

//go:noinline
func worker(done chan bool) {
	repeat(0.06, leaf)
	done <- true
}

func goroutine() {
	done := make(chan bool)
	go worker(done)
	<-done
}

//go:noinline
func descend(depth int) int {
	var room [32]int
	room[depth%32] = depth
	if depth == 1 {
		repeat(0.4, leaf)
		return 0
	}
	return descend(depth-1) + room[3]
}

func deep() { sink += descend(1000) }

// The vDSO runs on the thread's own stack.
//
//go:noinline
func readClock() {
	for call := 0; call < 10000; call++ {
		sink += time.Now().Nanosecond()
	}
}

func clock() { repeat(0.3, readClock) }

type node struct{ next *node }

// So does the marking of the heap.
func collect() {
	var list *node
	for count := 0; count < 200000; count++ {
		list = &node{list}
	}
	repeat(0.3, runtime.GC)
	runtime.KeepAlive(list)
}

// The kinds that follow run on one thread at a time.
func alone() { runtime.GOMAXPROCS(1) }

func main() {
	for _, name := range os.Args[1:] {
		kinds[name]()
	}
}
