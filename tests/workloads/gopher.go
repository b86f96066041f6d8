// Nested inlined calls and a method, for comparing names and lines.
package main

type square struct{ side int }

var sink int

func (s *square) area() int { return s.side*s.side + sink }

func doubled(side int) int {
	shape := square{side}
	return 2 * shape.area()
}

//go:noinline
func sum(count int) (total int) {
	for side := 0; side < count; side++ {
		total += doubled(side) ^ total>>3
	}
	return
}

func main() { sink = sum(1000) }
