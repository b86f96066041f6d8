// The kinds of stack that go through C.
package main

// void c_leaf(void);
// void c_caller(void);
import "C"

func init() {
	kinds["cgo"] = cgo
	kinds["callback"] = callback
}

//go:noinline
func cgo() { repeat(0.3, func() { C.c_leaf() }) }

//go:noinline
func callback() { C.c_caller() }

//export calledBack
func calledBack() { repeat(0.3, leaf) }
