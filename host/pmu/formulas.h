// What the predefined analyses count on each family of CPU, and the metrics derived from that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "host/pmu/cpu_family.h"
#include "target/format/records.h"

namespace xprof {

// What a formula is about. These are bits, of which each analysis type names some.
enum Topic : uint8_t {
  kCpi = 1,
  kCaches = 2,
  kBranches = 4,
  kTlb = 8,
  kTopDown = 16,
  kVectors = 32,
  kMemoryTraffic = 64,
  kBandwidth = 128
};

// When a formula's value deserves a line of advice in the summary.
struct Threshold {
  enum class Side : uint8_t { kAbove, kBelow };

  Side bad_side = Side::kAbove;
  double value = 0;  // As it is shown, so 20 stands for 20 % of a share.
  std::string_view advice;
};

constexpr std::string_view kCpiTitle = "CPI Rate";

// In a formula, the number of operations that the CPU can issue in a cycle.
constexpr std::string_view kIssueWidthName = "SLOTS";

struct Formula {
  enum class Display : uint8_t {
    kNumber,
    kPercent,  // The value is a share between 0 and 1.
  };

  unsigned families = 0;  // The bits of CpuFamily.
  Topic topic = kCpi;
  std::string_view name;
  // See expression.h. A formula that is just one event gives that event's column its title.
  std::string_view text;
  Display display = Display::kNumber;
  std::optional<Threshold> threshold = std::nullopt;
};

std::span<const Formula> Formulas();

// Says what the formulas of kBandwidth cannot measure on a family.
NoteRecord BandwidthNote(CpuFamily family);

// What the formulas' `cycles` and `instructions` are called on a family. Any other name stays as it is.
std::string_view NativeEventName(std::string_view name, CpuFamily family);

}  // namespace xprof
