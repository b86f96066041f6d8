// The frame that a walk up a stack has got to, and what a step out of it can come to.
#pragma once

#include <cstdint>

#include "target/arch/arch.h"
#include "target/unwind/address_range.h"
#include "target/unwind/code_map.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/stack_memory.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace xprof {

enum class Step : uint8_t {
  // The walk goes on.
  kCalled,       // The registers are the caller's, and pc is a return address.
  kSwitched,     // Likewise, but the caller is on another stack.
  kInterrupted,  // The registers are those of the code that a signal interrupted.

  // The walk ends.
  kOutermost,      // The frame has no caller.
  kFibreStart,     // Likewise, and its address is not that of a return from a call.
  kUnknownCode,    // Nothing tells where the caller is.
  kFailed,         // The rule needs memory or a register that is not at hand.
  kNeedsFullRows,  // Likewise, but it may be a register that an earlier step by a compact rule has dropped.
};

// A run-time address, as the binary there knows it.
struct ResolvedAddress {
  bool is_code = false;
  UnwindModule* module = nullptr;  // Null for generated code, and for a file that cannot be read.
  uint64_t file_offset = 0;
  CodePlace place{};

  // These need a module, and take the address for a return address.
  CallSite call() const { return module->CallBefore(place.link_address); }
  uint64_t direct_callee() const { return AddOffset(place.link_address, call().distance); }
  CompactRule rule_at_return() const { return module->RuleAtReturn(file_offset); }
};

// The state that all the kinds of step share. It lives for one walk.
struct Cursor {
  Cursor(const UnwindTarget& target, const Registers& first, StackMemory& stack, CodeMap& code_map)
      : arch(*target.arch),
        roles(arch.roles),
        code_address_mask(target.code_address_mask),
        memory(stack),
        code(code_map),
        registers(first),
        interrupted_sp(sp()) {}

  uint64_t sp() const { return registers.values[roles.sp]; }
  uint64_t fp() const { return registers.values[roles.fp]; }
  uint64_t link() const { return registers.values[roles.return_address]; }
  // Where the frame record is, if the frame pointer is in use.
  uint64_t frame_record() const { return AddOffset(fp(), arch.frame_record.offset_from_fp); }

  ResolvedAddress Here() const;
  // The address may still have its authentication bits.
  ResolvedAddress CallerAt(uint64_t return_address) const;

  // In an epilogue the rules still name the slots that were popped. Those lie below sp, where nothing is
  // copied, and the register already holds the value.
  bool IsPopped(uint64_t slot) const { return slot < sp() && sp() == interrupted_sp; }

  // Steps by a rule of kind kFromSp or kFromFp. This runs for nearly every frame.
  Step Apply(const CompactRule& rule) {
    const unsigned base = rule.kind == CompactRule::Kind::kFromSp ? roles.sp : roles.fp;
    if (!registers.Has(base)) return Step::kFailed;
    const uint64_t cfa = AddOffset(registers.values[base], rule.cfa_offset);

    if (rule.return_slot == 0) {
      if (!registers.Has(roles.return_address)) return Step::kFailed;
      registers.pc = link();
    } else if (!memory.Read(AddOffset(cfa, rule.return_slot), registers.pc)) {
      return Step::kFailed;
    }

    const uint64_t fp_slot = AddOffset(cfa, rule.fp_slot);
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
    registers.ForgetAllBut(roles.fp);
    registers.Set(roles.sp, caller_sp);
    has_dropped_registers = true;
    sp_is_exact = true;
  }

  // For a return address in a slot at the top of the frame.
  void ReturnFromSlot(uint64_t return_address, uint64_t slot) {
    ReturnTo(return_address, slot + arch.word_bytes);
  }

  // For a frame of unknown size.
  void ReturnByLinkRegister() {
    ReturnTo(link(), sp());
    sp_is_exact = false;
  }

  const Arch& arch;
  const RegisterRoles roles;  // A copy, which saves a load in each step.
  const uint64_t code_address_mask;
  StackMemory& memory;
  CodeMap& code;

  Registers registers;
  CodeRegion region;        // It holds the frame's code.
  uint64_t interrupted_sp;  // That of the latest frame whose pc was exact.
  bool pc_is_exact = true;  // If not, pc is a return address.
  // If not, sp is only a least value, as after a step by a frame record that may lie anywhere in its frame.
  bool sp_is_exact = true;
  bool has_dropped_registers = false;
  bool lacked_vector_length = false;  // Some CFA could not be computed, perhaps for want of it.
};

}  // namespace xprof
