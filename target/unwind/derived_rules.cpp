#include "target/unwind/derived_rules.h"

#include <string>

#include "target/unwind/code_paths.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

CompactRule RuleOfKind(CompactRule::Kind kind) {
  CompactRule rule;
  rule.kind = kind;
  rule.is_derived = true;
  return rule;
}

// The dynamic loader's entry code has no unwind data, nor has musl's.
bool IsInEntryCode(const UnwindModule& module, CodePlace place) {
  constexpr uint64_t kEntryCodeBytes = 160;
  const uint64_t entry = module.layout().entry;
  return entry != 0 && place.address - entry < kEntryCodeBytes &&
         GapAround(module.tables(), place.inside()).range.Contains(entry);
}

// A stub leaves the stack alone. The code for lazy binding, at the head of the PLT, pushes one pair.
CompactRule Aarch64StubRule(const UnwindModule& module, CodePlace place) {
  constexpr uint32_t kPushX16AndLink = 0xa9bf7bf0;  // stp x16, x30, [sp, -16]!
  constexpr uint64_t kMostBytesAfterPush = 16;
  CompactRule rule = RuleOfKind(CompactRule::Kind::kFromSp);
  const std::string before = module.ReadCodeBefore(place.address, kMostBytesAfterPush);
  for (ByteReader in(before); !in.empty();) {
    if (in.Fixed<uint32_t>() == kPushX16AndLink) rule.cfa_offset = 16;
  }
  return rule;
}

class RuleDeriver {
 public:
  RuleDeriver(UnwindModule& module, CodePlace place)
      : module_(module), place_(place), paths_(module), function_(module.FunctionAround(place.inside())) {}

  // From the most certain evidence to the least.
  CompactRule Derive() {
    const CallSite call = place_.is_return ? module_.CallBefore(place_.address) : CallSite();
    const bool lacks_call = place_.is_return && !call.may_be_call();
    if (lacks_call && StartsFunction()) return RuleOfKind(CompactRule::Kind::kPlanted);

    const WaysOut out = paths_.FindWaysOut(place_);
    if (out.by_return.is_derived) return out.by_return;
    if (IsInEntryCode(module_, place_)) return RuleOfKind(CompactRule::Kind::kOutermost);
    const bool never_returns = !out.may_go_on;
    if (lacks_call && never_returns) return RuleOfKind(CompactRule::Kind::kPlanted);

    const bool is_entry_known = function_.range.Contains(place_.inside());
    const WayIn in = is_entry_known ? paths_.FindWayIn(function_.range.start, place_) : WayIn();
    // What starts a thread or a fibre calls its function, and then exits or traps. It keeps no return
    // address.
    const bool may_be_starter = call.may_be_indirect && never_returns;
    if (may_be_starter && in.has_no_frame) return RuleOfKind(CompactRule::Kind::kOutermost);
    if (in.rule.is_derived) return in.rule;
    const CompactRule by_prologue = paths_.RuleFromPrologue(place_);
    if (by_prologue.is_derived) return by_prologue;
    if (out.by_tail_call.is_derived) return out.by_tail_call;
    if (may_be_starter && !out.makes_calls && HasClearedFramePointer())
      return RuleOfKind(CompactRule::Kind::kOutermost);
    return {};
  }

 private:
  bool StartsFunction() { return module_.FunctionAround(place_.address).range.start == place_.address; }

  // That is how both ABIs mark the outermost frame.
  bool HasClearedFramePointer() const {
    constexpr uint64_t kMostBytesBefore = 32;
    const std::string clearing = module_.architecture() == Architecture::kX86_64
                                     ? std::string("\x31\xed")            // xor %ebp, %ebp
                                     : std::string("\x1d\0\x80\xd2", 4);  // mov x29, 0
    return module_.ReadCodeBefore(place_.address, kMostBytesBefore).find(clearing) != std::string::npos;
  }

  UnwindModule& module_;
  const CodePlace place_;
  CodePaths paths_;
  const KnownFunction function_;
};

}  // namespace

bool IsInSignalTrampoline(const UnwindModule& module, CodePlace place) {
  const bool is_x86 = module.architecture() == Architecture::kX86_64;
  const std::string code = is_x86 ? std::string("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9)  // mov $15,%rax; syscall
                                  : std::string("\x68\x11\x80\xd2\x01\0\0\xd4", 8);   // mov x8,139; svc 0
  const uint64_t first_instruction_bytes = is_x86 ? 7 : 4;
  const auto starts_before = [&](uint64_t distance) {
    return module.ReadCode(place.address - distance, code.size()) == code;
  };
  if (starts_before(0)) return true;
  return !place.is_return && (starts_before(first_instruction_bytes) || starts_before(code.size()));
}

CompactRule DeriveRule(UnwindModule& module, CodePlace place) {
  if (IsInSignalTrampoline(module, place)) return RuleOfKind(CompactRule::Kind::kSignalReturn);
  if (module.layout().FindPlt(place.inside()) == nullptr) return RuleDeriver(module, place).Derive();
  if (place.is_return) return {};
  return module.architecture() == Architecture::kX86_64 ? RuleOfKind(CompactRule::Kind::kLazyStub)
                                                        : Aarch64StubRule(module, place);
}

}  // namespace xprof
