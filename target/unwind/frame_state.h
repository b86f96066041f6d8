// The stack pointer, the frame pointer and the return address along one path through code, each in terms of
// the registers at the start of the path.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>

#include "target/arch/instruction.h"

namespace xprof {

// A register's first value plus an offset, or the word that was at that address when the path started.
struct SymbolicValue {
  FrameRegister origin = FrameRegister::kOther;  // With kOther, nothing is known.
  bool is_loaded = false;
  int64_t offset = 0;

  // Whether it is a known place on the stack.
  bool IsAddress() const { return IsAddressFrom(FrameRegister::kSp) || IsAddressFrom(FrameRegister::kFp); }
  bool IsAddressFrom(FrameRegister base) const { return !is_loaded && origin == base; }
  bool IsWordFrom(FrameRegister base) const { return is_loaded && origin == base; }
  bool IsFirstValueOf(FrameRegister original) const { return IsAddressFrom(original) && offset == 0; }

  bool operator==(const SymbolicValue& other) const {
    return origin == other.origin && is_loaded == other.is_loaded && offset == other.offset;
  }
};

// Runs instructions on symbolic values. At first each register holds its own first value.
class FrameState {
 public:
  const SymbolicValue& sp() const { return ValueOf(FrameRegister::kSp); }
  const SymbolicValue& fp() const { return ValueOf(FrameRegister::kFp); }
  const SymbolicValue& link() const { return ValueOf(FrameRegister::kLink); }
  // Where the path has saved the first value of the frame pointer or the link register, if it has.
  const SymbolicValue& saved_fp_at() const { return saved_fp_at_; }
  const SymbolicValue& saved_link_at() const { return saved_link_at_; }

  void Apply(const FrameInstruction& instruction);
  // Any call overwrites the link register and the scratch registers.
  void PassCall();

 private:
  // After a tail call, the next function saves again what the epilogue has just loaded.
  struct MovedWord {
    SymbolicValue address;
    SymbolicValue value;
  };

  const SymbolicValue& ValueOf(FrameRegister name) const { return values_[static_cast<size_t>(name)]; }
  void ApplyEffect(const FrameEffect& effect);
  void Assign(FrameRegister subject, const SymbolicValue& value);
  void SetScratch(unsigned number, int64_t value);
  SymbolicValue AddressAt(FrameRegister base, int64_t offset) const;
  SymbolicValue AddressByScratch(const FrameEffect& effect) const;
  SymbolicValue WordAt(const SymbolicValue& address) const;
  void Store(FrameRegister source, const SymbolicValue& address);

  // By FrameRegister.
  std::array<SymbolicValue, 4> values_{
      {{FrameRegister::kSp}, {FrameRegister::kFp}, {FrameRegister::kLink}, {FrameRegister::kOther}}};
  SymbolicValue saved_fp_at_;
  SymbolicValue saved_link_at_;
  MovedWord moved_through_fp_;
  MovedWord moved_through_link_;
  // No frame is so large that its size needs more bits.
  std::array<int32_t, kScratchRegisterCount> scratch_values_{};
  std::bitset<kScratchRegisterCount> known_scratch_;
};

// Of a path that is this one instruction.
FrameState StateAfter(const FrameInstruction& instruction);
bool MakesRoomOnStack(const FrameInstruction& instruction);

}  // namespace xprof
