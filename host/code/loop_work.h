// What the instructions of a loop do: whether they work on vectors, and what slows them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace xprof {

struct AnalyzedFunction;

// Of one round, without the loops inside it. Each instruction counts once, whether or not it ran.
struct LoopWork {
  enum class Vectors : uint8_t {
    kNone,
    kFixed,     // They are `vector_bits` wide.
    kScalable,  // They are as wide as the CPU's.
    kUnknown,   // Every vector instruction has a mask, which may leave one element.
  };

  Vectors vectors = Vectors::kNone;
  uint32_t vector_bits = 0;
  std::string_view instruction_set;  // The latest that it needs. Empty if it has only integer instructions.

  // Floating-point operations. A packed instruction does one for each of its elements.
  uint32_t packed_operations = 0;
  uint32_t scalar_operations = 0;

  // Instructions.
  uint32_t divides_and_roots = 0;
  uint32_t gathers = 0;
  uint32_t atomics = 0;
  uint32_t spills = 0;

  // Nothing if it has no floating-point work, or if its vectors are unknown.
  std::optional<double> PackedPercent() const;
};

// `loop` is the index of the loop's header.
LoopWork WorkOfLoop(const AnalyzedFunction& function, uint32_t loop);

}  // namespace xprof
