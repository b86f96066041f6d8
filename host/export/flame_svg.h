// Draws the boxes of a flame graph as SVG, with the root at the bottom.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/report/output.h"
#include "target/format/metrics.h"

namespace xprof {

struct FlameBox {
  std::string name;
  size_t depth = 0;
  uint64_t weight = 0;
  std::string color;
};

struct FlamePicture {
  std::string legend;
  std::vector<std::string> warnings;
  Unit unit = Unit::kNanoseconds;
  std::vector<FlameBox> boxes;  // Each stands just before its descendants, so the first is the root.
};

// Whether a box of this weight would be wide enough to see.
bool IsFlameBoxVisible(uint64_t weight, uint64_t whole);

void WriteFlameSvg(const FlamePicture& picture, Output& out);

}  // namespace xprof
