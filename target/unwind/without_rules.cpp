#include "target/unwind/without_rules.h"

#include <algorithm>
#include <string>

#include "target/unwind/call_site.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

constexpr uint64_t kEntryCodeBytes = 160;

bool IsInPlt(const UnwindModule& module, uint64_t address) {
  return module.layout().FindPlt(address) != nullptr;
}

class Stepper {
 public:
  Stepper(const UnwindTarget& target, CodeMap& code, const CodeRegion& region, StackMemory& memory,
          Registers& registers)
      : target_(target),
        roles_(RolesOf(target.architecture)),
        code_(code),
        module_(region.module),
        offset_(region.OffsetOf(registers.pc)),
        memory_(memory),
        registers_(registers) {
    if (module_ != nullptr && !module_->layout().OffsetToAddress(offset_, address_)) module_ = nullptr;
    if (module_ != nullptr) gap_ = GapAround(module_->tables(), address_);
  }

  Step Run(bool pc_is_exact) {
    if (module_ != nullptr) {
      if (IsSignalTrampoline(pc_is_exact)) return RestoreSignalContext();
      if (IsEntryPoint()) return Step::kOutermost;
      if (!pc_is_exact && IsPlanted()) return Step::kPlanted;
      if (pc_is_exact && StepOutOfLeaf()) return Step::kCalled;
    }
    return FollowFramePointer() || ReturnToEntryPoint() ? Step::kCalled : Step::kUnknownCode;
  }

 private:
  bool is_x86() const { return target_.architecture == Architecture::kX86_64; }

  // mov $15,%rax; syscall, or mov x8,#139; svc 0: rt_sigreturn.
  bool IsSignalTrampoline(bool pc_is_exact) const {
    const std::string wanted = is_x86() ? std::string("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9)
                                        : std::string("\x68\x11\x80\xd2\x01\0\0\xd4", 8);
    const auto starts_before = [&](uint64_t distance) {
      return module_->file().Read(offset_ - distance, wanted.size()) == wanted;
    };
    return starts_before(0) ||
           (pc_is_exact && (starts_before(is_x86() ? 7 : 4) || starts_before(wanted.size())));
  }

  // The layouts are those of the kernel's struct rt_sigframe and struct sigcontext.
  Step RestoreSignalContext() {
    constexpr unsigned kX86Order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
    const unsigned count = is_x86() ? 16 : 32;
    uint64_t slot = registers_.values[roles_.sp] + (is_x86() ? 40 : 128 + 176 + 8);
    for (unsigned i = 0; i < count; ++i, slot += 8) {
      uint64_t value = 0;
      if (!memory_.Read(slot, value)) return Step::kFailed;
      registers_.Set(is_x86() ? kX86Order[i] : i, value);
    }
    return memory_.Read(slot, registers_.pc) ? Step::kInterrupted : Step::kFailed;
  }

  // The dynamic loader's entry code has no unwind data, nor has musl's.
  bool IsEntryPoint() const {
    const uint64_t entry = module_->layout().entry;
    return entry != 0 && gap_.range.Contains(entry) && address_ - entry < kEntryCodeBytes;
  }

  // makecontext starts a stack with the first byte of a function as its return address.
  bool IsPlanted() const {
    const CallSite call = CallBefore(target_.architecture, module_->file(), offset_);
    return !call.may_be_direct && !call.may_be_indirect &&
           std::any_of(module_->tables().begin(), module_->tables().end(), [&](const CfiTable& table) {
             const CfiTable::Entry* entry = table.Find(address_);
             return entry != nullptr && entry->start == address_;
           });
  }

  // musl calls main from code with neither unwind data nor a frame pointer. The entry point is called from
  // nowhere, so if the next return address on the stack leads there, it is neither stale nor past another
  // frame.
  bool ReturnToEntryPoint() {
    constexpr uint64_t kMostWords = 16;
    const uint64_t sp = registers_.values[roles_.sp];
    uint64_t word = 0;
    for (uint64_t slot = sp; slot < sp + 8 * kMostWords && memory_.Read(slot, word); slot += 8) {
      CodeRegion caller;
      uint64_t address = 0;
      if (!code_.Find(word - 1, caller)) continue;
      if (caller.module == nullptr ||
          !caller.module->layout().OffsetToAddress(caller.OffsetOf(word), address))
        return false;
      const CallSite call = CallBefore(target_.architecture, caller.module->file(), caller.OffsetOf(word));
      if (!call.may_be_direct && !call.may_be_indirect) continue;
      if (address - caller.module->layout().entry >= kEntryCodeBytes ||
          caller.module->RuleAt(caller.OffsetOf(word - 1)).kind != CompactRule::Kind::kMissing)
        return false;
      registers_.pc = word;
      registers_.Set(roles_.sp, slot + 8);
      return true;
    }
    return false;
  }

  bool StepOutOfLeaf() {
    const uint64_t sp = registers_.values[roles_.sp];
    if (!is_x86()) {
      // After the function's own calls the link register points back into it.
      const uint64_t link = registers_.values[roles_.return_address];
      if (!registers_.Has(roles_.return_address)) return false;
      const bool points_here =
          gap_.range.Contains((link & target_.code_address_mask) - registers_.pc + address_);
      return (!points_here || IsInPlt(*module_, address_)) && ReturnTo(link, sp);
    }
    // Lazy binding pushes up to two words before it leaves the PLT.
    const uint64_t words = IsInPlt(*module_, address_) ? 3 : 1;
    for (uint64_t slot = sp; slot < sp + 8 * words; slot += 8) {
      uint64_t address = 0;
      if (memory_.Read(slot, address) && ReturnTo(address, slot + 8)) return true;
    }
    return false;
  }

  bool FollowFramePointer() {
    const uint64_t fp = registers_.values[roles_.fp];
    if (!registers_.Has(roles_.fp) || fp < registers_.values[roles_.sp] || fp % 8 != 0) return false;
    uint64_t caller_fp = 0;
    uint64_t address = 0;
    if (!memory_.Read(fp, caller_fp) || !memory_.Read(fp + 8, address) || !ReturnTo(address, fp + 16))
      return false;
    registers_.Set(roles_.fp, caller_fp);
    return true;
  }

  bool ReturnTo(uint64_t signed_address, uint64_t caller_sp) {
    const uint64_t address = signed_address & target_.code_address_mask;
    if (!CanHaveCalledUs(address)) return false;
    registers_.pc = address;
    registers_.known &= uint32_t{1} << roles_.fp;
    registers_.Set(roles_.sp, caller_sp);
    return true;
  }

  bool CanHaveCalledUs(uint64_t return_address) const {
    CodeRegion caller;
    if (!code_.Find(return_address - 1, caller)) return false;
    if (caller.module == nullptr) return true;  // Generated code, whose bytes are not at hand.
    const uint64_t offset = caller.OffsetOf(return_address);
    const CallSite call = CallBefore(target_.architecture, caller.module->file(), offset);
    uint64_t link_address = 0;
    if (call.may_be_direct && caller.module->layout().OffsetToAddress(offset - 1, link_address)) {
      const uint64_t callee = link_address + 1 + static_cast<uint64_t>(call.distance);
      if (IsInPlt(*caller.module, callee)) return true;
      // glibc's clone ends its unwind entry before the system call, so the function may start before the gap.
      if (caller.module == module_ && (callee == gap_.previous_function || gap_.range.Contains(callee)))
        return true;
    }
    return call.may_be_indirect;
  }

  const UnwindTarget& target_;
  const RegisterRoles roles_;
  CodeMap& code_;
  const UnwindModule* module_;
  const uint64_t offset_;
  uint64_t address_ = 0;
  UnwindGap gap_;
  StackMemory& memory_;
  Registers& registers_;
};

}  // namespace

Step StepWithoutRules(const UnwindTarget& target, CodeMap& code, const CodeRegion& region, bool pc_is_exact,
                      StackMemory& memory, Registers& registers) {
  return Stepper(target, code, region, memory, registers).Run(pc_is_exact);
}

}  // namespace xprof
