// The frame that a walk up a stack has got to.
#pragma once

#include <cstdint>

#include "target/unwind/compact_rule.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace xprof {

enum class Step : uint8_t {
  kCalled,       // The registers are the caller's, and pc is a return address.
  kSwitched,     // Likewise, but the caller is on another stack.
  kInterrupted,  // They are those of the code that a signal interrupted.
  kOutermost,
  kPlanted,
  kUnknownCode,
  kFailed,
};

// A run-time address, as the binary there knows it.
struct CodeSpot {
  bool is_code = false;
  UnwindModule* module = nullptr;  // Null for generated code, and for a file that cannot be read.
  uint64_t file_offset = 0;
  CodePlace place{};

  CallSite call() const { return module->CallBefore(place.address); }
  uint64_t direct_callee() const { return place.address + static_cast<uint64_t>(call().distance); }
};

inline uint64_t Plus(uint64_t address, int64_t offset) { return address + static_cast<uint64_t>(offset); }

struct Cursor {
  Cursor(const UnwindTarget& unwind_target, const Registers& first, StackMemory& stack, CodeMap& code_map)
      : target(unwind_target),
        roles(RolesOf(target.architecture)),
        memory(stack),
        code(code_map),
        registers(first),
        interrupted_sp(sp()) {}

  bool is_x86() const { return target.architecture == Architecture::kX86_64; }
  uint64_t sp() const { return registers.values[roles.sp]; }
  uint64_t fp() const { return registers.values[roles.fp]; }

  CodeSpot Here() const { return SpotIn(region, {registers.pc, !pc_is_exact}); }

  CodeSpot CallerAt(uint64_t signed_return_address) const {
    const uint64_t address = signed_return_address & target.code_address_mask;
    if (region.Contains(address - 1)) return SpotIn(region, {address, true});
    CodeRegion other;
    return code.Find(address - 1, other) ? SpotIn(other, {address, true}) : CodeSpot();
  }

  // In an epilogue the rules still name the slots that were popped. Those lie below sp, where nothing is
  // copied, and the register already holds the value.
  bool IsPopped(uint64_t slot) const { return slot < sp() && sp() == interrupted_sp; }

  // For kFromSp and kFromFp.
  Step Apply(const CompactRule& rule) {
    const unsigned base = rule.kind == CompactRule::Kind::kFromSp ? roles.sp : roles.fp;
    if (!registers.Has(base)) return Step::kFailed;
    const uint64_t cfa = Plus(registers.values[base], rule.cfa_offset);
    if (rule.return_slot == 0) {
      if (!registers.Has(roles.return_address)) return Step::kFailed;
      registers.pc = registers.values[roles.return_address];
    } else if (!memory.Read(Plus(cfa, rule.return_slot), registers.pc)) {
      return Step::kFailed;
    }
    const uint64_t fp_slot = Plus(cfa, rule.fp_slot);
    if (rule.fp_slot != 0 && !IsPopped(fp_slot)) {
      uint64_t caller_fp = 0;
      if (!memory.Read(fp_slot, caller_fp)) return Step::kFailed;
      registers.Set(roles.fp, caller_fp);
    }
    ReturnTo(registers.pc, cfa);
    return Step::kCalled;
  }

  // Of the other registers only the frame pointer stays known.
  void ReturnTo(uint64_t return_address, uint64_t caller_sp) {
    registers.pc = return_address;
    registers.known &= uint32_t{1} << roles.fp;
    registers.Set(roles.sp, caller_sp);
    has_dropped_registers = true;
    sp_is_exact = true;
  }

  const UnwindTarget& target;
  const RegisterRoles roles;
  StackMemory& memory;
  CodeMap& code;
  Registers registers;
  CodeRegion region;        // Holds the frame's code.
  uint64_t interrupted_sp;  // Of the latest frame whose pc was exact.
  bool pc_is_exact = true;  // Else it is a return address.
  // An aarch64 frame record may lie anywhere in its frame, so it gives only a least value for the caller's
  // sp.
  bool sp_is_exact = true;
  bool has_dropped_registers = false;

 private:
  static CodeSpot SpotIn(const CodeRegion& holder, CodePlace run_time) {
    CodeSpot spot;
    spot.is_code = true;
    spot.file_offset = holder.OffsetOf(run_time.address);
    uint64_t inside = 0;
    if (holder.module == nullptr) return spot;
    if (!holder.module->layout().OffsetToAddress(holder.OffsetOf(run_time.inside()), inside)) return spot;
    spot.module = holder.module;
    spot.place = {inside + (run_time.address - run_time.inside()), run_time.is_return};
    return spot;
  }
};

}  // namespace xprof
