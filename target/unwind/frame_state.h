// The stack pointer, the frame pointer and the return address along one path through code, each in terms of
// the registers at the start of the path.
#pragma once

#include <array>
#include <cstdint>

#include "target/unwind/instruction.h"

namespace xprof {

// A register's first value plus an offset, or the word that was at that address.
struct SymbolicValue {
  FrameRegister origin = FrameRegister::kOther;  // kOther: nothing is known.
  bool is_loaded = false;
  int64_t offset = 0;

  bool IsAddress() const {
    return !is_loaded && (origin == FrameRegister::kSp || origin == FrameRegister::kFp);
  }
  bool IsAddressFrom(FrameRegister base) const { return !is_loaded && origin == base; }
  bool IsWordFrom(FrameRegister base) const { return is_loaded && origin == base; }
  bool IsFirstValueOf(FrameRegister original) const { return IsAddressFrom(original) && offset == 0; }
  bool operator==(const SymbolicValue& other) const {
    return origin == other.origin && is_loaded == other.is_loaded && offset == other.offset;
  }
};

class FrameState {
 public:
  const SymbolicValue& sp() const { return ValueOf(FrameRegister::kSp); }
  const SymbolicValue& fp() const { return ValueOf(FrameRegister::kFp); }
  const SymbolicValue& link() const { return ValueOf(FrameRegister::kLink); }
  // Where the path has saved the first value of the frame pointer or the link register, if it has.
  const SymbolicValue& saved_fp_at() const { return saved_fp_at_; }
  const SymbolicValue& saved_link_at() const { return saved_link_at_; }

  void Apply(const FrameInstruction& instruction);
  void Apply(const FrameEffect& effect);
  void Lose(FrameRegister subject) { Apply({FrameEffect::Kind::kMove, subject, FrameRegister::kOther, 0}); }

 private:
  const SymbolicValue& ValueOf(FrameRegister name) const { return values_[static_cast<size_t>(name)]; }
  SymbolicValue WordAt(const SymbolicValue& address) const;
  void Store(FrameRegister source, const SymbolicValue& address);

  // By FrameRegister.
  std::array<SymbolicValue, 4> values_{
      {{FrameRegister::kSp}, {FrameRegister::kFp}, {FrameRegister::kLink}, {FrameRegister::kOther}}};
  SymbolicValue saved_fp_at_;
  SymbolicValue saved_link_at_;

  // After a tail call, the next function saves again what the epilogue has just loaded.
  struct MovedWord {
    SymbolicValue address;
    SymbolicValue value;
  };
  std::array<MovedWord, 2> moved_;  // From the frame pointer, and from the link register.
};

}  // namespace xprof
