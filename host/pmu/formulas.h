// What the predefined analyses count on each family of CPU, and the metrics derived from that.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "host/pmu/cpu_family.h"

namespace xprof {

// Bits, of which each analysis names some.
enum Topic : uint8_t {
  kCpi = 1,
  kCaches = 2,
  kBranches = 4,
  kTlb = 8,
  kTopDown = 16,
  kVectors = 32,
  kMemoryTraffic = 64
};

// Infix, with spaces around every word. SLOTS is the CPU's issue width. A lone event is shown as a column of
// that name.
struct Formula {
  unsigned families;
  Topic topic;
  std::string_view name;
  std::string_view text;
  bool is_percent = false;
  std::string_view limit = {};
  std::string_view advice = {};
};

std::span<const Formula> Formulas();

// What the formulas' `cycles` and `instructions` are called on a family.
std::string_view NativeName(std::string_view word, Family family);

}  // namespace xprof
