// Works at the bottom of a deep recursion, then becomes another program. Go's runtime blocks every signal by
// raw system call around that.
package main

import (
	"os"
	"syscall"
)

//go:noinline
func descend(depth int) uint64 {
	var room [32]uint64
	room[depth%len(room)] = 1
	if depth > 0 {
		return descend(depth-1) + room[0]
	}
	value := uint64(1)
	for left := uint64(300_000_000); left != 0; left-- {
		value = value*value + left
	}
	panic(syscall.Exec(os.Args[1], os.Args[1:], []string{"VALUE=" + string(rune('0'+value%10))}))
}

func main() { descend(500) }
