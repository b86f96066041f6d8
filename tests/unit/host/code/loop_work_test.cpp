#include "host/code/loop_work.h"

#include <gtest/gtest.h>

#include <random>

#include "host/code/skid.h"
#include "target/base/bytes.h"
#include "tests/unit/host/code/made_code.h"

namespace xprof {
namespace {

using Vectors = LoopWork::Vectors;

// Adds the branch back to the body's start.
LoopWork WorkOfX86Body(const std::string& hex, const std::string& architecture = "x86_64") {
  const auto distance = static_cast<char>(-2 - static_cast<int>(CodeFromHex(hex).size()));
  MadeCode made(hex + " 75" + ToHex(std::string(1, distance)), architecture);
  return WorkOfLoop(made.Analyzed(), /*loop=*/0);
}

TEST(LoopWork, HasTheWidthAndSetOfItsPackedArithmetic) {
  const std::tuple<const char*, uint32_t, const char*> cases[] = {{"660f58c1", 128, "SSE2"},
                                                                  {"c5fc58c1", 256, "AVX"},
                                                                  {"c4e275b8c2", 256, "AVX2"},
                                                                  {"62f17c4958c1", 512, "AVX-512"}};
  for (const auto& [hex, bits, set] : cases) {
    const LoopWork work = WorkOfX86Body(hex);
    EXPECT_EQ(work.vector_bits, bits) << set;
    EXPECT_EQ(work.instruction_set, set);
    EXPECT_EQ(work.PackedPercent(), 100) << set;
  }
}

TEST(LoopWork, ScalarCodeUsesPackedInstructionsForSignsAndZeros) {
  // xorpd; pxor with itself; andpd; movapd; divsd
  const LoopWork work = WorkOfX86Body("660f57c1 660fefd2 660f54c3 660f28e0 f20f5ec1");
  EXPECT_EQ(work.vectors, Vectors::kNone);
  EXPECT_EQ(work.PackedPercent(), 0);
  EXPECT_EQ(work.divides_and_roots, 1U);
}

TEST(LoopWork, OnePairedStatementMakesNoVectorLoop) {
  // addpd, and three times addsd
  const LoopWork work = WorkOfX86Body("660f58c1 f20f58c1 f20f58c1 f20f58c1");
  EXPECT_EQ(work.vectors, Vectors::kNone);
  EXPECT_EQ(work.PackedPercent(), 40);
}

TEST(LoopWork, WithoutArithmeticItsStoresDecide) {
  // movsd and movhpd from [rsi], and movups to [rdi]
  EXPECT_EQ(WorkOfX86Body("f20f1006 660f1606 0f1107").vector_bits, 128U);
  // movups to [rdi], and two stores of eax
  EXPECT_EQ(WorkOfX86Body("0f1107 8907 8907").vectors, Vectors::kNone);
  EXPECT_EQ(WorkOfX86Body("8907").PackedPercent(), std::nullopt);
}

TEST(LoopWork, CountsWhatIsSlow) {
  // vgatherdps; lock add; a store to [rsp+8]; lea from [rsp+8]
  const LoopWork work = WorkOfX86Body("c4e26d92048f f00107 89442408 488d442408");
  EXPECT_EQ(work.gathers, 1U);
  EXPECT_EQ(work.atomics, 1U);
  EXPECT_EQ(work.spills, 1U);
}

TEST(LoopWork, OnKnightsCornerAMaskMayMeanScalarWork) {
  const LoopWork whole = WorkOfX86Body("62f1f90858c1", "k1om");
  EXPECT_EQ(whole.vector_bits, 512U);
  EXPECT_EQ(whole.instruction_set, "KNC");
  EXPECT_EQ(WorkOfX86Body("62f1f90958c1", "k1om").vectors, Vectors::kUnknown);
}

TEST(LoopWork, OfArmAndRiscv) {
  // Each is an addition, and a branch back to it.
  const auto work_of = [](const char* hex, const char* machine) {
    return WorkOfLoop(MadeCode(hex, machine).Analyzed(), /*loop=*/0);
  };
  EXPECT_EQ(work_of("0028611e e1ffff54", "aarch64").scalar_operations, 1U);
  EXPECT_EQ(work_of("00d4614e e1ffff54", "aarch64").vector_bits, 128U);
  EXPECT_EQ(work_of("0000c165 e1ffff54", "aarch64").vectors, Vectors::kScalable);
  EXPECT_EQ(work_of("5375b502 75fd", "riscv64").scalar_operations, 1U);
  EXPECT_EQ(work_of("57948402 75fd", "riscv64").instruction_set, "RVV");
}

// A result is not trusted. This is mainly for the sanitizers.
TEST(LoopWork, AnyBytesCanBeAnalysed) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const char* machine : {"x86_64", "i686", "k1om", "aarch64", "riscv64"}) {
    MadeCode made("", machine);
    CodeBlock& block = made.symbols.code[0];
    for (uint32_t distance = 0; distance < 20001; ++distance) {
      block.bytes += static_cast<char>(random());
      if (distance % 16 == 0)
        block.lines.push_back({.distance = distance, .line = static_cast<uint32_t>(random() % 50)});
    }

    const AnalyzedFunction& function = made.Analyzed();
    size_t covered_bytes = 0;
    for (uint32_t index = 0; index < function.flow.instructions().size(); ++index) {
      const MachineInstruction& instruction = function.flow.instructions()[index];
      covered_bytes += instruction.size;
      ASSERT_TRUE(block.Contains(AddressThatHeldUp(function, instruction.address))) << machine;
      if (!function.loops.IsHeader(index)) continue;
      ASSERT_LE(WorkOfLoop(function, index).spills, function.loops.InstructionsOf(index).size()) << machine;
    }
    EXPECT_EQ(covered_bytes, block.bytes.size()) << machine;
  }
}

}  // namespace
}  // namespace xprof
