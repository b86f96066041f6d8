// Gives a traced thread a timer on its own user time. That clock advances only while the thread runs its own
// code, so the signal never lands inside a system call.
//
// The calls that make the timer ride on the thread's own: one is swapped in at a call's entry, and at the
// exit the thread is sent back to make the call it meant.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <vector>

#include "drivers/tracee/tracee_registers.h"

namespace xprof {

// glibc and musl reserve this signal, so an app can neither block it, wait for it nor use it.
constexpr int kSampleSignal = 33;

bool IsFromOurTimer(const siginfo_t& info);

// One per thread.
class TimerInstaller {
 public:
  bool is_armed() const { return stage_ == Stage::kArmed; }
  bool has_work() const { return stage_ < Stage::kArmed; }
  bool has_failed() const { return stage_ == Stage::kFailed; }
  bool is_in_call() const { return is_in_call_; }
  // Negative when there is none.
  int timer() const { return timer_; }

  void GiveUp() { stage_ = Stage::kFailed; }
  // Timers outlive their threads, so those in `stale_timers` are deleted first.
  void OnCallEntry(pid_t tid, TraceeRegisters& registers, uint64_t interval_ns,
                   std::vector<int>& stale_timers);
  void OnCallExit(pid_t tid, TraceeRegisters& registers);

 private:
  enum class Stage : uint8_t { kCreate, kArm, kArmed, kFailed };
  // Room for a struct sigevent and the timer's id, below the stack's red zone.
  using Scratch = std::array<uint64_t, 9>;

  Stage stage_ = Stage::kCreate;
  bool is_in_call_ = false;
  bool is_deleting_ = false;
  int timer_ = -1;
  SystemCall original_;
  uint64_t scratch_address_ = 0;
  Scratch saved_{};
};

}  // namespace xprof
