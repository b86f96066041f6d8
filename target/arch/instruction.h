// As much of an instruction as finding frames takes: where control goes, and what becomes of the stack
// pointer, the frame pointer and the return address. Each instruction set decodes its code into these terms.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace xprof {

enum class FrameRegister : uint8_t {
  kSp,
  kFp,
  kLink,   // Where there is no link register, this stands for the address that a return has popped.
  kOther,  // Any register that is not tracked.
};

// Where an instruction has no room for the size of a large frame, the size is first built in some other
// register, which is called a scratch register here. It goes by its number, which is less than this.
constexpr unsigned kScratchRegisterCount = 32;

struct FrameEffect {
  enum class Kind : uint8_t {
    kMove,   // subject = base + offset. With kOther as the base, the subject's value is lost.
    kLoad,   // subject = memory[base + offset]
    kStore,  // memory[base + offset] = subject

    kSetScratch,       // scratch = offset
    kAddToScratch,     // scratch = scratch + offset
    kLoseScratch,      // The scratch register's value is lost.
    kAddScratch,       // subject = base + scratch
    kSubtractScratch,  // subject = base - scratch
  };
  Kind kind;
  FrameRegister subject;
  FrameRegister base;
  int64_t offset;
  unsigned scratch = 0;
};

// Where control goes after an instruction.
enum class Flow : uint8_t {
  kNext,          // To the following instruction.
  kCall,          // To a function whose address is in the instruction.
  kIndirectCall,  // To a function whose address is in a register or in memory.
  kJump,          // To an address in the instruction.
  kBranch,        // To an address in the instruction, or to the following instruction.
  kIndirectJump,  // To a computed address: a case of a switch, or a tail call.
  kLinkageJump,   // An indirect jump of the form that PLT stubs use to reach another function.
  kReturn,        // To the caller.
  kTrap,          // Nowhere: the instruction raises a signal.
  kInvalid,       // The bytes are no instruction.
};

struct FrameInstruction {
  // No instruction set has a longer instruction.
  static constexpr size_t kMostBytes = 15;

  void Move(FrameRegister subject, FrameRegister base, int64_t offset) {
    Add({FrameEffect::Kind::kMove, subject, base, offset});
  }
  void Load(FrameRegister subject, FrameRegister base, int64_t offset) {
    Add({FrameEffect::Kind::kLoad, subject, base, offset});
  }
  void Store(FrameRegister subject, FrameRegister base, int64_t offset) {
    Add({FrameEffect::Kind::kStore, subject, base, offset});
  }
  void Copy(FrameRegister subject, FrameRegister source) { Move(subject, source, /*offset=*/0); }
  void Clobber(FrameRegister subject) { Copy(subject, FrameRegister::kOther); }
  void ChangeScratch(FrameEffect::Kind kind, unsigned scratch, int64_t offset) {
    Add({kind, FrameRegister::kOther, FrameRegister::kOther, offset, scratch});
  }
  void MoveByScratch(FrameEffect::Kind kind, FrameRegister subject, FrameRegister base, unsigned scratch) {
    Add({kind, subject, base, /*offset=*/0, scratch});
  }

  bool is_call() const { return flow == Flow::kCall || flow == Flow::kIndirectCall; }
  bool is_indirect_jump() const { return flow == Flow::kIndirectJump || flow == Flow::kLinkageJump; }

  Flow flow = Flow::kNext;
  uint64_t length = 0;
  int64_t distance = 0;     // From the end of a direct call, jump or branch to its target.
  bool is_padding = false;  // It is of the kind that stands between functions.
  size_t effect_count = 0;
  std::array<FrameEffect, 3> effects{};  // In the order in which they happen.

 private:
  void Add(const FrameEffect& effect) {
    effects[effect_count] = effect;
    ++effect_count;
  }
};

// What the bytes before a return address say. Instructions of varying length cannot be decoded backwards with
// certainty, so the same bytes may read as both kinds of call.
struct CallSite {
  bool may_be_direct = false;
  int64_t distance = 0;  // From the return address to the callee of a direct call.
  bool may_be_indirect = false;

  bool may_be_call() const { return may_be_direct || may_be_indirect; }
};

}  // namespace xprof
