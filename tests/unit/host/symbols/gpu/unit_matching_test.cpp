#include "host/symbols/gpu/unit_matching.h"

#include <gmock/gmock.h>

#include "host/symbols/gpu/gpu_disassembler.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::Pair;

// Each kernel has 0x100 bytes of code, in a section of 0x200.
std::vector<GpuKernel> KernelsNamed(const std::vector<std::string>& names) {
  std::vector<GpuKernel> kernels;
  for (const std::string& name : names) {
    const uint64_t start = 0x1000 * (kernels.size() + 1);
    kernels.push_back({.name = name, .range = {start, start + 0x200}, .end_of_function = start + 0x100});
  }
  return kernels;
}

const std::vector<std::string> kSyclLambdas = {"_ZTSZ4mainEUlvE_", "_ZTSZ4mainEUlvE0_", "_ZTSZ4mainEUlvE1_"};
const DescribedKernel kLambdaAtZero{.name = "typeinfo name for main::'lambda'()", .range = {0, 0x100}};

TEST(UnitMatching, AUnitGoesByItsAddressOrElseItsNameInAnyOrder) {
  EXPECT_THAT(MatchKernelsWithUnits(
                  KernelsNamed({"a", "b", "without_lines", "_ZTS5Scale"}),
                  {{"typeinfo name for Scale", {0, 0x100}}, {"b", {0, 0x100}}, {"?", {0x1000, 0x1100}}}),
              ElementsAre(Pair(0, 2), Pair(1, 1), Pair(3, 0)));
}

TEST(UnitMatching, SyclLambdasAtZeroGoByTheirOrder) {
  EXPECT_THAT(MatchKernelsWithUnits(KernelsNamed(kSyclLambdas),
                                    {kLambdaAtZero, {"?", {0x2000, 0x2100}}, kLambdaAtZero}),
              ElementsAre(Pair(0, 0), Pair(1, 1), Pair(2, 2)));
}

TEST(UnitMatching, TheOrderCountsOnlyIfAllElseAgreesWithIt) {
  const std::vector<GpuKernel> kernels = KernelsNamed(kSyclLambdas);
  const DescribedKernel third{"?", {0x3000, 0x3100}};
  EXPECT_THAT(MatchKernelsWithUnits(kernels, {kLambdaAtZero, third, kLambdaAtZero}), ElementsAre(Pair(2, 1)));
  EXPECT_THAT(MatchKernelsWithUnits(kernels, {kLambdaAtZero, third}), ElementsAre(Pair(2, 1)));
  EXPECT_THAT(MatchKernelsWithUnits(kernels, {kLambdaAtZero, {"?", {0, 0x110}}, third}),
              ElementsAre(Pair(2, 2)));
}

TEST(UnitMatching, AKernelThatTwoUnitsClaimGetsNeither) {
  EXPECT_TRUE(
      MatchKernelsWithUnits(KernelsNamed({"a"}), {{"a", {0, 0x100}}, {"b", {0x1000, 0x1100}}}).empty());
}

TEST(GpuDisassembler, CodeOfAnUnknownGenerationIsSplitIntoItsInstructions) {
  EXPECT_EQ(GpuArchitectureName({12, 60}), "intel-gpu-xehpc");
  std::string code(16 + 8 + 16 + 3, '\0');
  code[16 + 3] = 0x20;
  const GpuListing listing =
      DisassembleGpuKernel(GpuArchitectureName({99, 1}), {.address = 0x100, .bytes = code});

  std::vector<uint64_t> addresses;
  addresses.reserve(listing.instructions.size());
  for (const Instruction& instruction : listing.instructions) addresses.push_back(instruction.address);
  EXPECT_THAT(addresses, ElementsAre(0x100, 0x110, 0x118, 0x128));
  EXPECT_EQ(listing.instructions[1].text, "(bytes 0000002000000000)");
  EXPECT_THAT(listing.why_bytes, testing::HasSubstr("does not know intel-gpu-99.1"));
}

}  // namespace
}  // namespace xprof
