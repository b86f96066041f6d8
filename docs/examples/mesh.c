// Spreads each element's load over its corner nodes, as a finite-element code does. It is slow on purpose.
#include <stdio.h>

enum { kNodeCount = 20000, kElementCount = 60000, kCornerCount = 4, kBoundaryStep = 2 };

static long node_ids[kNodeCount];  // In ascending order.
static double loads[kNodeCount];

__attribute__((noinline)) static int find_node(long id) {
  int index = 0;
  while (node_ids[index] != id) ++index;
  return index;
}

__attribute__((noinline)) static void assemble(void) {
  for (long element = 0; element < kElementCount; ++element) {
    for (int corner = 0; corner < kCornerCount; ++corner) {
      const long id = node_ids[(element * 7 + corner) % kNodeCount];
      loads[find_node(id)] += 1.0 / kCornerCount;
    }
  }
}

__attribute__((noinline)) static void fix_boundary(void) {
  for (int node = 0; node < kNodeCount; node += kBoundaryStep) {
    loads[find_node(node_ids[node])] = 0;
  }
}

int main(void) {
  for (int node = 0; node < kNodeCount; ++node) node_ids[node] = 1000 + 3L * node;
  assemble();
  fix_boundary();

  double total = 0;
  for (int node = 0; node < kNodeCount; ++node) total += loads[node];
  printf("total load %.0f\n", total);
  return 0;
}
