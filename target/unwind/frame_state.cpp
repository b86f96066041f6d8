#include "target/unwind/frame_state.h"

namespace xprof {

void FrameState::Apply(const FrameInstruction& instruction) {
  for (size_t index = 0; index < instruction.effect_count; ++index) ApplyEffect(instruction.effects[index]);
}

void FrameState::ApplyEffect(const FrameEffect& effect) {
  SymbolicValue address;
  if (ValueOf(effect.base).IsAddress()) {
    address = ValueOf(effect.base);
    address.offset += effect.offset;
  }

  if (effect.kind == FrameEffect::Kind::kStore) {
    Store(effect.subject, address);
  } else if (effect.subject != FrameRegister::kOther) {
    const bool is_load = effect.kind == FrameEffect::Kind::kLoad;
    values_[static_cast<size_t>(effect.subject)] = is_load ? WordAt(address) : address;
  }
}

SymbolicValue FrameState::WordAt(const SymbolicValue& address) const {
  if (!address.IsAddress()) return {};
  if (address == saved_fp_at_) return {FrameRegister::kFp};
  if (address == saved_link_at_) return {FrameRegister::kLink};
  if (address == moved_through_fp_.address) return moved_through_fp_.value;
  if (address == moved_through_link_.address) return moved_through_link_.value;
  return {address.origin, /*is_loaded=*/true, address.offset};
}

void FrameState::Store(FrameRegister source, const SymbolicValue& address) {
  const SymbolicValue& value = ValueOf(source);
  if (value.is_loaded && source == FrameRegister::kFp) moved_through_fp_ = {address, value};
  if (value.is_loaded && source == FrameRegister::kLink) moved_through_link_ = {address, value};

  // The store overwrites what was saved there.
  if (address == saved_fp_at_) saved_fp_at_ = {};
  if (address == saved_link_at_) saved_link_at_ = {};

  // Of several copies, the first is the one that an epilogue reads.
  if (value.IsFirstValueOf(FrameRegister::kFp) && !saved_fp_at_.IsAddress()) saved_fp_at_ = address;
  if (value.IsFirstValueOf(FrameRegister::kLink) && !saved_link_at_.IsAddress()) saved_link_at_ = address;
}

}  // namespace xprof
