#include "gpu/opencl/prebuilt_code.h"

#include <gtest/gtest.h>

#include <vector>

namespace xprof::tracer {
namespace {

std::string SpirvWith(const std::vector<uint32_t>& instructions) {
  std::vector<uint32_t> words = {0x07230203, 0x00010000, 0, 5, 0};
  words.insert(words.end(), instructions.begin(), instructions.end());
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

TEST(PrebuiltCode, SpirvHasLinesOnlyWithSuchAnInstruction) {
  constexpr uint32_t kCapability = 0x00020011;
  constexpr uint32_t kLine = 0x00040008;
  EXPECT_TRUE(SpirvHasLines(SpirvWith({kCapability, 4, kLine, 1, 10, 3})));
  EXPECT_FALSE(SpirvHasLines(SpirvWith({kCapability, kLine})));  // There it is an operand.
  EXPECT_FALSE(SpirvHasLines(SpirvWith({0, kLine})));
  EXPECT_FALSE(SpirvHasLines(SpirvWith({0xffff0011})));
  EXPECT_FALSE(SpirvHasLines(""));
}

}  // namespace
}  // namespace xprof::tracer
