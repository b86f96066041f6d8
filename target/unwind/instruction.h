// As much of an instruction as finding frames takes: where control goes, and what becomes of the stack
// pointer, the frame pointer and the return address.
#pragma once

#include <array>
#include <cstdint>

#include "target/base/bytes.h"

namespace xprof {

// On x86-64, kLink stands for the address that a return has popped.
enum class FrameRegister : uint8_t { kSp, kFp, kLink, kOther };

struct FrameEffect {
  enum class Kind : uint8_t {
    kMove,   // subject = base + offset. With kOther as its base, the subject's value is lost.
    kLoad,   // subject = memory[base + offset]
    kStore,  // memory[base + offset] = subject
  };
  Kind kind;
  FrameRegister subject;
  FrameRegister base;
  int64_t offset;
};

enum class Flow : uint8_t {
  kNext,
  kCall,
  kIndirectCall,
  kJump,
  kBranch,        // Conditional.
  kIndirectJump,  // A switch, or a tail call.
  kLinkageJump,   // An indirect jump of the form that stubs use to reach another function.
  kReturn,
  kTrap,
  kInvalid,
};

struct FrameInstruction {
  static constexpr size_t kMostBytes = 15;

  void Move(FrameRegister subject, FrameRegister base, int64_t offset) {
    effects[effect_count++] = {FrameEffect::Kind::kMove, subject, base, offset};
  }
  void Clobber(FrameRegister subject) { Move(subject, FrameRegister::kOther, 0); }
  void Load(FrameRegister subject, FrameRegister base, int64_t offset) {
    effects[effect_count++] = {FrameEffect::Kind::kLoad, subject, base, offset};
  }
  void Store(FrameRegister subject, FrameRegister base, int64_t offset) {
    effects[effect_count++] = {FrameEffect::Kind::kStore, subject, base, offset};
  }

  Flow flow = Flow::kNext;
  uint64_t length = 0;
  int64_t distance = 0;     // From the end of a direct call, jump or branch to its target.
  bool is_padding = false;  // Of the kind that stands between functions.
  size_t effect_count = 0;
  std::array<FrameEffect, 3> effects{};  // In the order in which they happen.
};

FrameInstruction DecodeX86(ByteReader code);
FrameInstruction DecodeAarch64(ByteReader code);

}  // namespace xprof
