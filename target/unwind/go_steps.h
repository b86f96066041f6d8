// Steps out of the functions with which Go's runtime changes between a goroutine's stack and the thread's
// own, which Go calls the system stack.
#pragma once

#include <cstdint>

#include "target/unwind/cursor.h"
#include "target/unwind/go_frames.h"

namespace xprof {

// It lives for one walk. The runtime's structures change between releases, so a frame that is found through
// them counts only if it returns to a call of the very function. The structures lie outside the stack, so
// they can be read only while the thread is stopped.
class GoSteps {
 public:
  explicit GoSteps(Cursor& cursor) : cursor_(cursor) { NoteGoroutine(); }

  // Call it in any frame of Go's. Foreign code further in, such as the vDSO, may have borrowed the registers.
  void NoteGoroutine() {
    const GoConventions& go = cursor_.arch.go;
    const Registers& registers = cursor_.registers;
    if (registers.Has(go.goroutine_register)) goroutine_ = registers.values[go.goroutine_register];
    if (registers.Has(go.saved_sp_register)) saved_sp_ = registers.values[go.saved_sp_register];
  }

  // For a rule of kind kGoRuntime.
  Step StepOut();

 private:
  Step LeaveFrame();
  Step LeaveInjectedCall();

  // Each of these moves the cursor to the caller if it gives true.
  bool LeaveForOtherStack();
  bool LeaveSystemStack();
  bool LeaveCgoCall();
  bool LeaveCgoCallback();
  bool LeaveOtherSwitch();
  bool LeaveFrameAt(uint64_t sp);

  bool MayHaveSwitched(const ResolvedAddress& here) const;
  bool IsCallOfThisFunction(uint64_t return_address) const;
  bool ReadField(uint64_t structure, uint64_t word_index, uint64_t& value);

  Cursor& cursor_;
  uint64_t goroutine_ = 0;    // The address of a `g` of this thread.
  uint64_t saved_sp_ = 0;     // What `GoConventions::saved_sp_register` held, where it was last known.
  uint64_t callback_sp_ = 0;  // That of the next callback further out, on the system stack.

  // The frame that is being left.
  UnwindModule* module_ = nullptr;
  GoFrame frame_;
};

}  // namespace xprof
