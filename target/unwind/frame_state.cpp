#include "target/unwind/frame_state.h"

namespace xprof {

void FrameState::Apply(const FrameInstruction& instruction) {
  for (size_t index = 0; index < instruction.effect_count; ++index) Apply(instruction.effects[index]);
}

void FrameState::Apply(const FrameEffect& effect) {
  SymbolicValue address;
  if (ValueOf(effect.base).IsAddress()) {
    address = ValueOf(effect.base);
    address.offset += effect.offset;
  }
  if (effect.kind == FrameEffect::Kind::kStore) return Store(effect.subject, address);
  if (effect.subject == FrameRegister::kOther) return;
  const bool is_load = effect.kind == FrameEffect::Kind::kLoad;
  values_[static_cast<size_t>(effect.subject)] = is_load ? WordAt(address) : address;
}

SymbolicValue FrameState::WordAt(const SymbolicValue& address) const {
  if (!address.IsAddress()) return {};
  if (address == saved_fp_at_) return {FrameRegister::kFp};
  if (address == saved_link_at_) return {FrameRegister::kLink};
  for (const MovedWord& word : moved_) {
    if (word.address == address) return word.value;
  }
  return {address.origin, true, address.offset};
}

// The first copy is the one that an epilogue reads.
void FrameState::Store(FrameRegister source, const SymbolicValue& address) {
  const SymbolicValue& value = ValueOf(source);
  if (value.is_loaded && source != FrameRegister::kSp)
    moved_[source == FrameRegister::kFp ? 0 : 1] = {address, value};
  if (address == saved_fp_at_) saved_fp_at_ = {};
  if (address == saved_link_at_) saved_link_at_ = {};
  if (value.IsFirstValueOf(FrameRegister::kFp) && !saved_fp_at_.IsAddress()) saved_fp_at_ = address;
  if (value.IsFirstValueOf(FrameRegister::kLink) && !saved_link_at_.IsAddress()) saved_link_at_ = address;
}

}  // namespace xprof
