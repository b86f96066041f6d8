#include "drivers/tracee/timer_installer.h"

#include <sys/syscall.h>

#include "target/base/flat_map.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr int kTimerTag = 0x78707266;
constexpr uint64_t kTimerIdOffset = 64;
// The kernel's MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_VIRT): the calling thread's user time.
constexpr auto kThreadUserClock = static_cast<uint64_t>(-3);

}  // namespace

bool IsFromOurTimer(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_value.sival_int == kTimerTag;
}

void TimerInstaller::OnCallEntry(pid_t tid, TraceeRegisters& registers, uint64_t interval_ns,
                                 std::vector<int>& stale_timers) {
  original_ = registers.call();
  scratch_address_ = ScratchAddress(registers.sp(), sizeof saved_);
  is_deleting_ = !stale_timers.empty();
  Scratch scratch{};
  SystemCall call;
  if (is_deleting_) {
    call = {SYS_timer_delete, {{static_cast<uint64_t>(stale_timers.back())}}};
    stale_timers.pop_back();
  } else if (stage_ == Stage::kCreate) {
    scratch = {{kTimerTag, PairKey(SIGEV_THREAD_ID, kSampleSignal), static_cast<uint64_t>(InnerTidOf(tid))}};
    call = {SYS_timer_create, {{kThreadUserClock, scratch_address_, scratch_address_ + kTimerIdOffset}}};
  } else {
    scratch = {{interval_ns / kSecond, interval_ns % kSecond, interval_ns / kSecond, interval_ns % kSecond}};
    call = {SYS_timer_settime, {{static_cast<uint64_t>(timer_), 0, scratch_address_}}};
  }
  if (!ReadTraceeMemory(tid, scratch_address_, saved_.data(), sizeof saved_) ||
      !WriteTraceeMemory(tid, scratch_address_, scratch.data(), sizeof scratch)) {
    return GiveUp();
  }
  registers.SetCall(call);
  registers.Store();
  is_in_call_ = true;
}

void TimerInstaller::OnCallExit(pid_t tid, TraceeRegisters& registers) {
  is_in_call_ = false;
  if (!is_deleting_) {
    const bool worked = registers.result() == 0 &&
                        (stage_ != Stage::kCreate ||
                         ReadTraceeMemory(tid, scratch_address_ + kTimerIdOffset, &timer_, sizeof timer_));
    stage_ = stage_ == Stage::kCreate ? Stage::kArm : Stage::kArmed;
    if (!worked) GiveUp();
  }
  WriteTraceeMemory(tid, scratch_address_, saved_.data(), sizeof saved_);
  registers.Reissue(original_);
  registers.Store();
}

}  // namespace xprof
