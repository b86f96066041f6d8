#include "drivers/tracee/timer_installer.h"

#include <sys/syscall.h>

#include <cstddef>
#include <cstring>
#include <ctime>

#include "drivers/tracee/sample_signal.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The value that our timers' signals carry. It spells "xprf".
constexpr int kTimerTag = 0x78707266;
// The kernel's MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_VIRT): the user time of the thread that makes the timer.
constexpr auto kThreadUserClock = static_cast<uint64_t>(-3);

// The start of the kernel's sigevent. C libraries do not agree on a name for its thread id.
struct ThreadSignalEvent {
  TraceeWord value;
  int signal;
  int notify;
  TraceeWord tid;  // An int, and the padding after it.
};

}  // namespace

bool IsFromOurTimer(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_value.sival_int == kTimerTag;
}

void TimerInstaller::OnSystemCallEntry(TraceeRegisters& registers, uint64_t interval_ns,
                                       std::vector<int>& stale_timers) {
  const pid_t tid = registers.tid();
  TraceeAccess& access = registers.access();
  if (detour_ == Detour::kReturning) {
    access.WriteSignalMask(tid, signal_mask_);
    detour_ = Detour::kNone;
    return;
  }

  original_ = registers.system_call();
  if (!registers.CanReissue(original_)) return;
  scratch_address_ = ScratchAddress(registers.sp(), sizeof(Scratch));

  const Purpose purpose = NextPurpose(stale_timers);
  Scratch scratch{};
  SystemCall call;
  if (purpose == Purpose::kDelete) {
    call.number = SYS_timer_delete;
    call.arguments[0] = static_cast<uint64_t>(stale_timers.back());
    stale_timers.pop_back();
  } else if (purpose == Purpose::kCreate) {
    call = PrepareCreate(tid, scratch);
  } else {
    call = PrepareArm(interval_ns, scratch);
  }

  const bool is_saved = access.ReadMemory(tid, scratch_address_, &saved_scratch_, sizeof saved_scratch_);
  if (!is_saved || !access.WriteMemory(tid, scratch_address_, &scratch, sizeof scratch)) {
    GiveUp();
    return;
  }

  borrowed_for_ = purpose;
  if (registers.can_replace_first_argument()) {
    registers.ReplaceSystemCall(call);
  } else {
    own_call_ = call;
    detour_ = Detour::kInHarmlessCall;
    registers.ReplaceSystemCall({SYS_getpid, {}});
  }
  registers.Store();
}

void TimerInstaller::ReturnFromDetour(TraceeRegisters& registers) {
  constexpr uint64_t kAllSignals = ~uint64_t{0};
  TraceeAccess& access = registers.access();
  if (access.ReadSignalMask(registers.tid(), signal_mask_))
    access.WriteSignalMask(registers.tid(), kAllSignals);
  registers.Reissue(own_call_);
  registers.Store();
  detour_ = Detour::kReturning;
}

void TimerInstaller::OnSystemCallExit(TraceeRegisters& registers) {
  if (detour_ == Detour::kInHarmlessCall) {
    ReturnFromDetour(registers);
    return;
  }

  const bool has_worked = registers.result() == 0;
  if (borrowed_for_ == Purpose::kCreate) {
    stage_ = has_worked && ReadTimerId(registers) ? Stage::kMustArm : Stage::kFailed;
  } else if (borrowed_for_ == Purpose::kArm) {
    stage_ = has_worked ? Stage::kArmed : Stage::kFailed;
  }
  borrowed_for_ = Purpose::kNone;

  registers.access().WriteMemory(registers.tid(), scratch_address_, &saved_scratch_, sizeof saved_scratch_);
  registers.Reissue(original_);
  registers.Store();
}

TimerInstaller::Purpose TimerInstaller::NextPurpose(const std::vector<int>& stale_timers) const {
  if (!stale_timers.empty()) return Purpose::kDelete;
  return stage_ == Stage::kMustCreate ? Purpose::kCreate : Purpose::kArm;
}

SystemCall TimerInstaller::PrepareCreate(pid_t tid, Scratch& scratch) const {
  ThreadSignalEvent event{};
  event.value = kTimerTag;
  event.signal = kSampleSignal;
  event.notify = SIGEV_THREAD_ID;
  event.tid = static_cast<TraceeWord>(InnerTidOf(tid));
  std::memcpy(scratch.input.data(), &event, sizeof event);
  return {SYS_timer_create, {{kThreadUserClock, scratch_address_, TimerIdAddress()}}};
}

SystemCall TimerInstaller::PrepareArm(uint64_t interval_ns, Scratch& scratch) const {
  itimerspec times{};
  times.it_interval = ToTimespec(interval_ns);
  times.it_value = times.it_interval;
  std::memcpy(scratch.input.data(), &times, sizeof times);
  return {SYS_timer_settime, {{static_cast<uint64_t>(timer_id_), /*flags=*/0, scratch_address_}}};
}

uint64_t TimerInstaller::TimerIdAddress() const { return scratch_address_ + offsetof(Scratch, timer_id); }

bool TimerInstaller::ReadTimerId(const TraceeRegisters& registers) {
  return registers.access().ReadMemory(registers.tid(), TimerIdAddress(), &timer_id_, sizeof timer_id_);
}

}  // namespace xprof
