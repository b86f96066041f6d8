// Gives a traced thread a timer on its own user time. That clock advances only while the thread runs its own
// code, so the timer's signal never lands inside a system call.
//
// Only the thread itself can make such a timer. So the installer borrows the thread's next system calls: at
// the entry to one it puts its own in that place, and at the exit it sends the thread back to make the one
// that the thread meant.
//
// Where a tracer cannot replace the first argument, that takes a detour. The thread first makes a harmless
// system call, and is sent back from there with the installer's in its registers. Its signals are blocked
// meanwhile, so that no handler can see those registers or make a system call in between.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <vector>

#include "drivers/tracee/system_call.h"
#include "drivers/tracee/tracee_registers.h"

namespace xprof {

bool IsFromOurTimer(const siginfo_t& info);

// There is one for each traced thread, and only that thread's tracer uses it.
class TimerInstaller {
 public:
  bool has_work() const { return stage_ == Stage::kMustCreate || stage_ == Stage::kMustArm; }
  bool is_armed() const { return stage_ == Stage::kArmed; }
  bool has_failed() const { return stage_ == Stage::kFailed; }
  // Whether the system call that the thread is in is the installer's.
  bool is_in_system_call() const { return borrowed_for_ != Purpose::kNone; }
  bool has_timer() const { return timer_id_ >= 0; }
  int timer_id() const { return timer_id_; }

  void GiveUp() { stage_ = Stage::kFailed; }
  // Call this while has_work(). A timer outlives its thread, so the installer first deletes the
  // `stale_timers` that ended threads have left in this process.
  void OnSystemCallEntry(TraceeRegisters& registers, uint64_t interval_ns, std::vector<int>& stale_timers);
  // Call this if is_in_system_call().
  void OnSystemCallExit(TraceeRegisters& registers);

 private:
  enum class Stage : uint8_t {
    kMustCreate,  // The thread has no timer yet.
    kMustArm,     // The timer exists, but does not run.
    kArmed,       // The timer sends kSampleSignal at each interval.
    kFailed,      // The thread will never have one.
  };
  // What the thread's current system call has been replaced by.
  enum class Purpose : uint8_t {
    kNone,    // It is the thread's own.
    kDelete,  // timer_delete, for a stale timer.
    kCreate,  // timer_create
    kArm,     // timer_settime
  };

  enum class Detour : uint8_t {
    kNone,
    kInHarmlessCall,
    kReturning,  // The thread's next system call is `own_call_`.
  };

  // The borrowed stack memory: room for the structure that the system call reads, and then the timer's id.
  struct Scratch {
    std::array<char, sizeof(sigevent)> input;
    TraceeWord timer_id;
  };

  void ReturnFromDetour(TraceeRegisters& registers);
  Purpose NextPurpose(const std::vector<int>& stale_timers) const;
  SystemCall PrepareCreate(pid_t tid, Scratch& scratch) const;
  SystemCall PrepareArm(uint64_t interval_ns, Scratch& scratch) const;
  uint64_t TimerIdAddress() const;
  bool ReadTimerId(const TraceeRegisters& registers);

  Stage stage_ = Stage::kMustCreate;
  Purpose borrowed_for_ = Purpose::kNone;
  int timer_id_ = -1;
  SystemCall original_;
  SystemCall own_call_;
  Detour detour_ = Detour::kNone;
  uint64_t signal_mask_ = 0;  // The thread's own, during a detour.
  uint64_t scratch_address_ = 0;
  Scratch saved_scratch_{};
};

}  // namespace xprof
