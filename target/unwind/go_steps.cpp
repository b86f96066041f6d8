// Follows runtime2.go, asm_amd64.s and asm_arm64.s in Go's runtime package.
#include "target/unwind/go_steps.h"

namespace xprof {
namespace {

// Offsets in the runtime's `g` and `m`.
constexpr uint64_t kGoStackTop = 8;                  // g.stack.hi
constexpr uint64_t kGoThread = 48;                   // g.m
constexpr uint64_t kGoSavedSp = 56;                  // g.sched.sp
constexpr uint64_t kGoSystemGoroutine = 0;           // m.g0
constexpr uint64_t kGoUserGoroutine[] = {192, 184};  // m.curg, with and without gobuf.ret before it.

constexpr unsigned kX86GoroutineRegister = 14;
constexpr unsigned kAarch64GoroutineRegister = 28;

// Where asmcgocall keeps the goroutine, and how deep its stack is. Without a goroutine it keeps sp instead.
struct CgoCallSlots {
  uint64_t goroutine;
  uint64_t depth;
};

// On x86-64 it has a frame of its own since Go 1.21, when the slots moved too.
CgoCallSlots SlotsOfCgoCall(bool is_x86, const GoFrame& frame) {
  if (!is_x86) return {0, 8};
  return frame.size == 0 ? CgoCallSlots{48, 40} : CgoCallSlots{8, 0};
}

}  // namespace

GoSteps::GoSteps(Cursor& cursor) : cursor_(cursor) { NoteGoroutine(); }

void GoSteps::NoteGoroutine() {
  const unsigned number = cursor_.is_x86() ? kX86GoroutineRegister : kAarch64GoroutineRegister;
  if (cursor_.registers.Has(number)) goroutine_ = cursor_.registers.values[number];
}

Step GoSteps::StepOut() {
  using Role = GoFrame::Role;
  const CodeSpot here = cursor_.Here();
  if (here.module == nullptr) return Step::kFailed;
  module_ = here.module;
  frame_ = module_->GoFrameAt(here.place.inside());
  if (frame_.role == Role::kInjected) return LeaveInjectedCall();

  // It may not have changed stacks yet, or have changed back. But where these two wait for C code, the top of
  // the stack holds leftovers, which can look like their frame.
  const bool may_see_leftovers =
      frame_.role == Role::kOtherSwitch || (frame_.role == Role::kCgoCall && !cursor_.pc_is_exact);
  if (!may_see_leftovers && LeaveFrameAt(cursor_.sp())) return Step::kCalled;
  if (frame_.role == Role::kSystemStack && LeaveSystemStack()) return Step::kSwitched;
  if (frame_.role == Role::kCgoCall && LeaveCgoCall()) return Step::kSwitched;
  if (frame_.role == Role::kCgoCallback && LeaveCgoCallback()) return Step::kSwitched;
  if (frame_.role == Role::kOtherSwitch && LeaveByFramePointer()) return Step::kSwitched;
  if (may_see_leftovers && !cursor_.memory.missed() && LeaveFrameAt(cursor_.sp())) return Step::kCalled;
  return Step::kFailed;
}

// On aarch64 the signal handler has pushed the link register, to make room for the return address.
Step GoSteps::LeaveInjectedCall() {
  if (cursor_.Apply(GoRule(cursor_.target.architecture, frame_)) == Step::kFailed) return Step::kFailed;
  if (cursor_.is_x86()) return Step::kInterrupted;
  uint64_t link = 0;
  if (!cursor_.memory.Read(cursor_.sp(), link)) return Step::kFailed;
  cursor_.registers.Set(cursor_.roles.return_address, link);
  cursor_.registers.Set(cursor_.roles.sp, cursor_.sp() + 16);
  return Step::kInterrupted;
}

bool GoSteps::LeaveSystemStack() {
  uint64_t thread = 0;
  if (!cursor_.memory.Read(goroutine_ + kGoThread, thread)) return false;
  for (const uint64_t offset : kGoUserGoroutine) {
    uint64_t user = 0;
    uint64_t sp = 0;
    if (!cursor_.memory.Read(thread + offset, user) || !cursor_.memory.Read(user + kGoSavedSp, sp)) continue;
    if (LeaveFrameAt(sp)) return true;
  }
  return false;
}

bool GoSteps::LeaveCgoCall() {
  const CgoCallSlots slots = SlotsOfCgoCall(cursor_.is_x86(), frame_);
  uint64_t goroutine = 0;
  uint64_t depth = 0;
  if (!cursor_.memory.Read(cursor_.sp() + slots.goroutine, goroutine)) return false;
  if (!cursor_.memory.Read(cursor_.sp() + slots.depth, depth)) return false;
  if (goroutine == 0) return LeaveFrameAt(depth);
  uint64_t top = 0;
  if (!cursor_.memory.Read(goroutine + kGoStackTop, top) || !LeaveFrameAt(top - depth)) return false;
  goroutine_ = goroutine;  // C code uses the register for other things.
  return true;
}

// A callback notes its sp in the system goroutine, and keeps the earlier note in its frame.
bool GoSteps::LeaveCgoCallback() {
  uint64_t sp = callback_sp_;
  if (sp == 0) {
    uint64_t thread = 0;
    uint64_t system = 0;
    if (!cursor_.memory.Read(goroutine_ + kGoThread, thread)) return false;
    if (!cursor_.memory.Read(thread + kGoSystemGoroutine, system)) return false;
    if (!cursor_.memory.Read(system + kGoSavedSp, sp)) return false;
  }
  const uint64_t earlier_note = sp + (cursor_.is_x86() ? 0 : 16);
  return cursor_.memory.Read(earlier_note, callback_sp_) && LeaveFrameAt(sp);
}

bool GoSteps::LeaveByFramePointer() {
  if (frame_.size == 0 || !cursor_.registers.Has(cursor_.roles.fp)) return false;
  const uint64_t return_slot = cursor_.fp() + 8;
  return LeaveFrameAt(cursor_.is_x86() ? Plus(return_slot, -frame_.size) : return_slot);
}

bool GoSteps::LeaveFrameAt(uint64_t sp) {
  const Registers callee = cursor_.registers;
  cursor_.registers.Set(cursor_.roles.sp, sp);
  const Step step = cursor_.Apply(GoRule(cursor_.target.architecture, frame_));
  if (step == Step::kCalled && IsCallOfThisFunction(cursor_.registers.pc)) return true;
  cursor_.registers = callee;
  return false;
}

bool GoSteps::IsCallOfThisFunction(uint64_t return_address) const {
  const CodeSpot caller = cursor_.CallerAt(return_address);
  if (caller.module != module_) return false;
  return caller.call().may_be_direct &&
         module_->GoFrameAt(caller.direct_callee()).name_hash == frame_.name_hash;
}

}  // namespace xprof
