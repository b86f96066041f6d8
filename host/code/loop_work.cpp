#include "host/code/loop_work.h"

#include <algorithm>

#include "host/code/analyzed_function.h"

namespace xprof {
namespace {

class WorkTally {
 public:
  void Add(const InstructionWork& instruction) {
    CountCosts(instruction);
    if (instruction.set.generation > latest_set_.generation) latest_set_ = instruction.set;
    if (instruction.accesses_memory && !instruction.is_spill) {
      Accesses& accesses = instruction.is_store ? stores_ : loads_;
      ++accesses.count;
      if (instruction.IsPacked()) ++accesses.packed_count;
    }

    switch (instruction.kind) {
      case Kind::kOther:
        break;
      case Kind::kScalarFloat:
        ++work_.scalar_operations;
        break;
      case Kind::kPackedFloat:
        work_.packed_operations += ElementsOf(instruction);
        floats_.Add(instruction);
        break;
      case Kind::kPackedOther:
        others_.Add(instruction);
        break;
      case Kind::kPackedMove:
        if (!instruction.is_spill) moves_.Add(instruction);
        break;
    }
  }

  LoopWork Finish() {
    work_.instruction_set = latest_set_.name;
    if (const PackedInstructions* packed = DecisiveInstructions()) {
      work_.vector_bits = packed->widest_bits;
      work_.vectors = packed->widest_bits != 0 ? LoopWork::Vectors::kFixed : LoopWork::Vectors::kScalable;
      if (packed->may_all_be_scalar) work_.vectors = LoopWork::Vectors::kUnknown;
    }
    return work_;
  }

 private:
  using Cost = InstructionWork::Cost;
  using Kind = InstructionWork::Kind;

  struct PackedInstructions {
    uint32_t count = 0;
    uint32_t widest_bits = 0;
    bool may_all_be_scalar = true;

    void Add(const InstructionWork& instruction) {
      ++count;
      widest_bits = std::max(widest_bits, instruction.vector_bits);
      if (!instruction.may_be_scalar) may_all_be_scalar = false;
    }
  };

  // Of memory outside the stack frame.
  struct Accesses {
    uint32_t count = 0;
    uint32_t packed_count = 0;
  };

  // A scalable vector counts as the shortest that it can be.
  static uint32_t ElementsOf(const InstructionWork& instruction) {
    constexpr uint32_t kShortestScalableBits = 128;
    const uint32_t bits = instruction.vector_bits != 0 ? instruction.vector_bits : kShortestScalableBits;
    return bits / instruction.element_bits;
  }

  void CountCosts(const InstructionWork& instruction) {
    if (instruction.cost == Cost::kDivideOrRoot) ++work_.divides_and_roots;
    if (instruction.cost == Cost::kGather) ++work_.gathers;
    if (instruction.cost == Cost::kAtomic) ++work_.atomics;
    if (instruction.is_spill) ++work_.spills;
  }

  // Those that make it a vector loop; null for a scalar one. Scalar loops have a few packed instructions too,
  // where the compiler paired two statements or copies a structure. So most of the work must be packed.
  const PackedInstructions* DecisiveInstructions() const {
    if (work_.packed_operations + work_.scalar_operations > 0) {
      return work_.packed_operations >= work_.scalar_operations ? &floats_ : nullptr;
    }
    // A vector loop may have to load its elements one by one, so its stores say more.
    const Accesses& telling = stores_.count > 0 ? stores_ : loads_;
    if (2 * telling.packed_count < telling.count) return nullptr;
    if (others_.count > 0) return &others_;
    return moves_.count > 0 ? &moves_ : nullptr;
  }

  LoopWork work_;
  VectorSet latest_set_;
  PackedInstructions floats_;
  PackedInstructions others_;
  PackedInstructions moves_;
  Accesses loads_;
  Accesses stores_;
};

}  // namespace

std::optional<double> LoopWork::PackedPercent() const {
  const uint32_t operations = packed_operations + scalar_operations;
  if (operations == 0 || vectors == Vectors::kUnknown) return std::nullopt;
  return 100.0 * packed_operations / operations;
}

LoopWork WorkOfLoop(const AnalyzedFunction& function, uint32_t loop) {
  WorkTally tally;
  for (const uint32_t index : function.loops.InstructionsOf(loop)) tally.Add(function.flow.WorkOf(index));
  return tally.Finish();
}

}  // namespace xprof
