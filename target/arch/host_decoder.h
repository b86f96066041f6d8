// What the host reads from machine code: where control goes, what work an instruction does, and its text.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "target/arch/instruction.h"

namespace xprof {

// As much as the flow of control needs. Addresses are ELF addresses.
struct MachineInstruction {
  uint64_t address = 0;
  // Where a direct call, jump or branch goes. For one through a pointer at a fixed address, that address.
  // Otherwise it is zero.
  uint64_t target = 0;
  uint8_t size = 0;
  Flow flow = Flow::kNext;
  bool is_decoded = true;  // Otherwise these are bytes whose meaning is unknown.
  bool is_padding = false;
  bool is_resumable = false;       // An interrupt may stop it halfway, so its own samples land on it.
  bool fuses_with_branch = false;  // With a conditional branch after it, the CPU treats both as one.
  bool is_fence = false;           // No later instruction starts before it is done.

  uint64_t end() const { return address + size; }
  bool IsDirectJump() const { return flow == Flow::kJump || flow == Flow::kBranch; }
  bool IsCall() const { return flow == Flow::kCall || flow == Flow::kIndirectCall; }
  bool HasDirectTarget() const { return IsDirectJump() || flow == Flow::kCall; }
};

// A set of floating-point or vector instructions.
struct VectorSet {
  std::string_view name;
  int generation = 0;  // Within one machine, a later set has a higher one.
};

// As much as judging a loop needs.
struct InstructionWork {
  enum class Kind : uint8_t {
    kOther,
    kScalarFloat,  // Arithmetic, like the next. Moves, shuffles and changes of sign are not.
    kPackedFloat,
    kPackedOther,  // Integer arithmetic, comparisons and conversions.
    kPackedMove,   // A load or store of a whole vector.
  };
  enum class Cost : uint8_t { kOrdinary, kDivideOrRoot, kGather, kAtomic };

  Kind kind = Kind::kOther;
  Cost cost = Cost::kOrdinary;
  uint32_t vector_bits = 0;  // Zero where the CPU decides, as with SVE.
  uint32_t element_bits = 64;
  VectorSet set;  // It has no name for an instruction on general registers.
  bool accesses_memory = false;
  bool is_store = false;
  bool is_spill = false;       // It stores to a fixed place in the stack frame, or loads from one.
  bool may_be_scalar = false;  // Knights Corner does scalar work with a vector instruction and a mask.

  bool IsPacked() const { return kind != Kind::kOther && kind != Kind::kScalarFloat; }
};

// Thrown for text or work where a decoder's plug-in cannot be loaded. Its message says why.
struct MissingPlugin : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Each function takes the first instruction of `code`. For one thread at a time.
class InstructionDecoder {
 public:
  virtual ~InstructionDecoder() = default;

  // Nothing if not even the length is known.
  virtual std::optional<MachineInstruction> Decode(std::string_view code, uint64_t address) = 0;
  // Empty if the bytes are no known instruction. A direct target comes last, as an address.
  virtual std::string TextOf(std::string_view code, const MachineInstruction& instruction) = 0;
  virtual InstructionWork WorkOf(std::string_view code) = 0;
};

}  // namespace xprof
