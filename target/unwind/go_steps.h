// Steps out of the functions with which Go's runtime changes between a goroutine's stack and the thread's
// own.
#pragma once

#include <cstdint>

#include "target/unwind/cursor.h"

namespace xprof {

// The runtime's structures change between releases, so a frame that is found through them counts only if it
// returns to a call of the very function. They lie outside the stack, so only a stopped thread has them.
class GoSteps {
 public:
  explicit GoSteps(Cursor& cursor);

  // For any frame of Go's. Foreign code further in, such as the vDSO, may have borrowed the register.
  void NoteGoroutine();
  // For kGoRuntime.
  Step StepOut();

 private:
  Step LeaveInjectedCall();
  bool LeaveSystemStack();
  bool LeaveCgoCall();
  bool LeaveCgoCallback();
  bool LeaveByFramePointer();
  bool LeaveFrameAt(uint64_t sp);
  bool IsCallOfThisFunction(uint64_t return_address) const;

  Cursor& cursor_;
  uint64_t goroutine_ = 0;    // The address of a `g` of this thread.
  uint64_t callback_sp_ = 0;  // Of the next callback further out, on the thread's own stack.
  UnwindModule* module_ = nullptr;
  GoFrame frame_;
};

}  // namespace xprof
