// Two hot functions with symbols of some 200 bytes, whose whole names would take 200 MB each.
#include "burn.h"

template <typename Left, typename Right>
struct Sum {};

template <int Depth>
struct Nested {
  using Type = Sum<typename Nested<Depth - 1>::Type, typename Nested<Depth - 1>::Type>;
};
template <>
struct Nested<0> {
  using Type = int;
};

template <typename Expression, int Variant>
KEEP void evaluate() {
  while (cpu_seconds() < 0.05 * Variant) SPIN(50000);
}

int main() {
  evaluate<Nested<24>::Type, 1>();
  evaluate<Nested<24>::Type, 2>();
  return 0;
}
