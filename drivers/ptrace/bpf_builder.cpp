#include "drivers/ptrace/bpf_builder.h"

#include "target/base/check.h"

namespace xprof {

void BpfBuilder::Load(uint32_t offset) { Add(BPF_LD | BPF_W | BPF_ABS, offset); }

void BpfBuilder::JumpIf(uint16_t test, uint32_t value, Label& label) {
  AddJump(test, value, &sock_filter::jt, label);
}

void BpfBuilder::JumpUnless(uint16_t test, uint32_t value, Label& label) {
  AddJump(test, value, &sock_filter::jf, label);
}

void BpfBuilder::Return(uint32_t action) { Add(BPF_RET | BPF_K, action); }

// A jump's distance is the number of instructions that it skips.
void BpfBuilder::Place(const Label& label) {
  for (size_t i = 0; i < label.jump_count_; ++i) {
    const Label::Jump& jump = label.jumps_[i];
    const size_t skipped = size_ - jump.instruction - 1;
    static_assert(kMostInstructions <= UINT8_MAX, "Every distance must fit in a jump.");
    code_[jump.instruction].*jump.distance = static_cast<uint8_t>(skipped);
  }
}

void BpfBuilder::Add(uint16_t opcode, uint32_t operand) {
  XPROF_CHECK(size_ < kMostInstructions);
  code_[size_].code = opcode;
  code_[size_].k = operand;
  ++size_;
}

// The other outcome of the test keeps a distance of zero, which leads to the next instruction.
void BpfBuilder::AddJump(uint16_t test, uint32_t value, uint8_t sock_filter::*distance, Label& label) {
  XPROF_CHECK(label.jump_count_ < Label::kMostJumps);
  label.jumps_[label.jump_count_] = {size_, distance};
  ++label.jump_count_;
  Add(static_cast<uint16_t>(BPF_JMP | test | BPF_K), value);
}

}  // namespace xprof
