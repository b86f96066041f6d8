// Built with gopher.go, it makes a cgo program, which the system's linker links.
package main

// int plain_c(int value) { return value * 3; }
import "C"

func init() { sink = int(C.plain_c(1)) }
