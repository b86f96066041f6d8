#include "target/unwind/frame_state.h"

namespace xprof {

void FrameState::Apply(const FrameInstruction& instruction) {
  for (size_t index = 0; index < instruction.effect_count; ++index) ApplyEffect(instruction.effects[index]);
}

void FrameState::PassCall() {
  Assign(FrameRegister::kLink, {});
  known_scratch_.reset();
}

void FrameState::ApplyEffect(const FrameEffect& effect) {
  using Kind = FrameEffect::Kind;
  switch (effect.kind) {
    case Kind::kMove:
      Assign(effect.subject, AddressAt(effect.base, effect.offset));
      break;
    case Kind::kLoad:
      Assign(effect.subject, WordAt(AddressAt(effect.base, effect.offset)));
      break;
    case Kind::kStore:
      Store(effect.subject, AddressAt(effect.base, effect.offset));
      break;
    case Kind::kSetScratch:
      SetScratch(effect.scratch, effect.offset);
      break;
    case Kind::kAddToScratch:
      if (known_scratch_[effect.scratch])
        SetScratch(effect.scratch, scratch_values_[effect.scratch] + effect.offset);
      break;
    case Kind::kLoseScratch:
      known_scratch_[effect.scratch] = false;
      break;
    case Kind::kAddScratch:
    case Kind::kSubtractScratch:
      Assign(effect.subject, AddressByScratch(effect));
      break;
  }
}

void FrameState::Assign(FrameRegister subject, const SymbolicValue& value) {
  if (subject != FrameRegister::kOther) values_[static_cast<size_t>(subject)] = value;
}

void FrameState::SetScratch(unsigned number, int64_t value) {
  scratch_values_[number] = static_cast<int32_t>(value);
  known_scratch_[number] = scratch_values_[number] == value;
}

SymbolicValue FrameState::AddressAt(FrameRegister base, int64_t offset) const {
  SymbolicValue address = ValueOf(base);
  if (!address.IsAddress()) return {};
  address.offset += offset;
  return address;
}

SymbolicValue FrameState::AddressByScratch(const FrameEffect& effect) const {
  if (!known_scratch_[effect.scratch]) return {};
  const int64_t amount = scratch_values_[effect.scratch];
  return AddressAt(effect.base, effect.kind == FrameEffect::Kind::kAddScratch ? amount : -amount);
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

FrameState StateAfter(const FrameInstruction& instruction) {
  FrameState state;
  state.Apply(instruction);
  return state;
}

bool MakesRoomOnStack(const FrameInstruction& instruction) {
  const SymbolicValue sp = StateAfter(instruction).sp();
  return sp.IsAddressFrom(FrameRegister::kSp) && sp.offset < 0;
}

}  // namespace xprof
