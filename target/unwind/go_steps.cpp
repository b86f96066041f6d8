// Follows runtime2.go and the asm_*.s files of Go's runtime package.
#include "target/unwind/go_steps.h"

#include <algorithm>

namespace xprof {
namespace {

// Where fields are in the runtime's `g`, a goroutine, and `m`, a thread. They count words.
constexpr uint64_t kGoStackTopWord = 1;                 // g.stack.hi
constexpr uint64_t kGoThreadWord = 6;                   // g.m
constexpr uint64_t kGoSavedSpWord = 7;                  // g.sched.sp
constexpr uint64_t kGoSystemGoroutineWord = 0;          // m.g0
constexpr uint64_t kGoUserGoroutineWords[] = {24, 23};  // m.curg, with and without gobuf.ret before it.

}  // namespace

Step GoSteps::StepOut() {
  NoteGoroutine();
  const Step step = LeaveFrame();
  // The goroutine's register may be among those that were dropped.
  return step == Step::kFailed && cursor_.has_dropped_registers ? Step::kNeedsFullRows : step;
}

Step GoSteps::LeaveFrame() {
  using Role = GoFrame::Role;
  const ResolvedAddress here = cursor_.Here();
  if (here.module == nullptr) return Step::kFailed;
  module_ = here.module;
  frame_ = module_->GoFrameAt(here.place.inside());
  if (frame_.role == Role::kInjected) return LeaveInjectedCall();

  // With a link register, a prologue makes the frame in one step. The table may count more later, but that
  // is room on the other stack.
  if (cursor_.arch.has_link_register)
    frame_.size_bytes = std::min(frame_.size_bytes, frame_.first_size_bytes);

  // The function may not have changed stacks yet, or may have changed back, so its frame is first looked for
  // at the top of this stack. But where it may be waiting for C code, the top of the stack holds leftovers
  // that can look like its frame. Then that place is tried last.
  const bool waits_in_cgo_call = frame_.role == Role::kCgoCall && !cursor_.pc_is_exact;
  const bool may_see_leftovers =
      waits_in_cgo_call || (frame_.role == Role::kOtherSwitch && MayHaveSwitched(here));
  if (!may_see_leftovers && LeaveFrameAt(cursor_.sp())) return Step::kCalled;
  if (LeaveForOtherStack()) return Step::kSwitched;
  if (may_see_leftovers && !cursor_.memory.missed() && LeaveFrameAt(cursor_.sp())) return Step::kCalled;
  return Step::kFailed;
}

// The register for the stack pointer holds leftovers too, until the function has set it. It does that before
// it loses track of the stack pointer.
bool GoSteps::MayHaveSwitched(const ResolvedAddress& here) const {
  if (cursor_.arch.go.has_frame_pointers()) return true;
  const CompactRule rule = module_->WayFrom(frame_.entry, here.place).rule;
  return rule.kind != CompactRule::Kind::kFromSp || rule.cfa_offset != frame_.size_bytes;
}

Step GoSteps::LeaveInjectedCall() {
  if (cursor_.Apply(GoRule(cursor_.arch, frame_)) == Step::kFailed) return Step::kFailed;
  if (!cursor_.arch.has_link_register) return Step::kInterrupted;

  // The signal handler has pushed the link register, to make room for the return address.
  uint64_t link = 0;
  if (!cursor_.memory.Read(cursor_.sp(), link)) return Step::kFailed;
  cursor_.registers.Set(cursor_.roles.return_address, link);
  cursor_.registers.Set(cursor_.roles.sp, cursor_.sp() + cursor_.arch.go.injected_link_bytes);
  return Step::kInterrupted;
}

bool GoSteps::LeaveForOtherStack() {
  switch (frame_.role) {
    case GoFrame::Role::kSystemStack:
      return LeaveSystemStack();
    case GoFrame::Role::kCgoCall:
      return LeaveCgoCall();
    case GoFrame::Role::kCgoCallback:
      return LeaveCgoCallback();
    case GoFrame::Role::kOtherSwitch:
      return LeaveOtherSwitch();
    default:
      return false;
  }
}

// The frame is where the thread's current user goroutine has saved its stack pointer.
bool GoSteps::LeaveSystemStack() {
  uint64_t thread = 0;
  if (!ReadField(goroutine_, kGoThreadWord, thread)) return false;

  for (const uint64_t word_index : kGoUserGoroutineWords) {
    uint64_t user_goroutine = 0;
    if (!ReadField(thread, word_index, user_goroutine)) continue;
    uint64_t sp = 0;
    if (!ReadField(user_goroutine, kGoSavedSpWord, sp)) continue;
    if (LeaveFrameAt(sp)) return true;
  }
  return false;
}

// A goroutine's stack may move during a callback, so asmcgocall keeps a depth and not an address.
bool GoSteps::LeaveCgoCall() {
  const GoConventions& go = cursor_.arch.go;
  const CgoCallSlots& slots = frame_.size_bytes == 0 ? go.cgo_call_without_frame : go.cgo_call_with_frame;
  uint64_t goroutine = 0;
  uint64_t depth = 0;
  if (!cursor_.memory.Read(cursor_.sp() + slots.goroutine_offset, goroutine)) return false;
  if (!cursor_.memory.Read(cursor_.sp() + slots.depth_offset, depth)) return false;
  // Without a goroutine it keeps the stack pointer in that slot instead.
  if (goroutine == 0) return LeaveFrameAt(depth);

  uint64_t stack_top = 0;
  if (!ReadField(goroutine, kGoStackTopWord, stack_top)) return false;
  if (!LeaveFrameAt(stack_top - depth)) return false;
  goroutine_ = goroutine;  // C code uses the register for other things.
  return true;
}

// A callback saves its stack pointer in the system goroutine, and keeps the earlier value in its frame.
bool GoSteps::LeaveCgoCallback() {
  uint64_t sp = callback_sp_;
  if (sp == 0) {
    uint64_t thread = 0;
    uint64_t system_goroutine = 0;
    if (!ReadField(goroutine_, kGoThreadWord, thread)) return false;
    if (!ReadField(thread, kGoSystemGoroutineWord, system_goroutine)) return false;
    if (!ReadField(system_goroutine, kGoSavedSpWord, sp)) return false;
  }
  if (!cursor_.memory.Read(sp + cursor_.arch.go.earlier_callback_offset, callback_sp_)) return false;
  return LeaveFrameAt(sp);
}

bool GoSteps::LeaveOtherSwitch() {
  if (frame_.size_bytes == 0) return false;
  if (!cursor_.arch.go.has_frame_pointers()) return LeaveFrameAt(saved_sp_);
  if (!cursor_.registers.Has(cursor_.roles.fp)) return false;

  const CompactRule rule = GoRule(cursor_.arch, frame_);
  const uint64_t cfa = AddOffset(cursor_.frame_record(), -rule.fp_slot);
  return LeaveFrameAt(AddOffset(cfa, -rule.cfa_offset));
}

bool GoSteps::LeaveFrameAt(uint64_t sp) {
  const Registers callee = cursor_.registers;
  cursor_.registers.Set(cursor_.roles.sp, sp);
  const Step step = cursor_.Apply(GoRule(cursor_.arch, frame_));
  if (step == Step::kCalled && IsCallOfThisFunction(cursor_.registers.pc)) return true;

  cursor_.registers = callee;
  return false;
}

bool GoSteps::IsCallOfThisFunction(uint64_t return_address) const {
  const ResolvedAddress caller = cursor_.CallerAt(return_address);
  const bool is_in_this_binary = caller.module != nullptr && caller.module == module_;
  if (!is_in_this_binary || !caller.call().may_be_direct) return false;
  return module_->GoFrameAt(caller.direct_callee()).name_hash == frame_.name_hash;
}

bool GoSteps::ReadField(uint64_t structure, uint64_t word_index, uint64_t& value) {
  return cursor_.memory.Read(structure + word_index * cursor_.arch.word_bytes, value);
}

}  // namespace xprof
