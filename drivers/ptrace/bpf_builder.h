// Assembles a classic BPF program, with labels in place of counted jumps.
#pragma once

#include <linux/filter.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace xprof {

// Allocates nothing, since the program is built between fork and exec.
class BpfBuilder {
 public:
  // A place further on in the program. BPF can only jump forwards, so Place() comes after all jumps to it.
  class Label {
   private:
    friend class BpfBuilder;
    struct Jump {
      size_t instruction;
      uint8_t sock_filter::*distance;  // The field for a test that passes, or for one that fails.
    };

    static constexpr size_t kMostJumps = 4;
    std::array<Jump, kMostJumps> jumps_{};
    size_t jump_count_ = 0;
  };

  // Loads the 32 bits at this offset of the program's input.
  void Load(uint32_t offset);
  // `test` is BPF_JEQ, BPF_JGT or BPF_JSET, and compares what was loaded with `value`.
  void JumpIf(uint16_t test, uint32_t value, Label& label);
  void JumpUnless(uint16_t test, uint32_t value, Label& label);
  void Return(uint32_t action);
  // The jumps to the label go to the instruction that is added next.
  void Place(const Label& label);

  // It points into this builder.
  sock_fprog program() { return {size_, code_.data()}; }

 private:
  static constexpr size_t kMostInstructions = 160;

  void Add(uint16_t opcode, uint32_t operand);
  void AddJump(uint16_t test, uint32_t value, uint8_t sock_filter::*distance, Label& label);

  std::array<sock_filter, kMostInstructions> code_{};
  uint16_t size_ = 0;
};

}  // namespace xprof
