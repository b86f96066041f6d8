#include "drivers/perf_event/deep_stacks.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>

#include "drivers/perf_event/pmus.h"
#include "drivers/proc_files.h"
#include "drivers/prompt_thread.h"
#include "drivers/ptrace/ignored_signals.h"
#include "drivers/ptrace/timer_installer.h"

namespace xprof {
namespace {

constexpr uint64_t kSlowerBy = 4;
constexpr size_t kMostStopsKept = 256;
constexpr uint64_t kMostHeldShare = 25;  // One part in so many.

using Lock = std::lock_guard<std::mutex>;

// The C library lets no program block this signal, and it queues, so events do not hide each other.
bool SignalOnOverflow(int fd, pid_t tid) {
  const f_owner_ex owner{F_OWNER_TID, tid};
  return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, kSampleSignal) == 0 &&
         fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

}  // namespace

DeepStacks::DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
                       std::function<void()> await_mappings)
    : events_(events),
      copy_bytes_(copy_bytes),
      limit_bytes_(limit_bytes),
      sink_(sink),
      await_mappings_(std::move(await_mappings)) {}

bool DeepStacks::Division::IsInStop(const RawSample& sample) {
  while (!stops.empty() && stops.front().time_ns + kMillisecond < sample.time_ns) stops.pop_front();
  return !stops.empty() && stops.front().time_ns < sample.time_ns + kMillisecond &&
         stops.front().pc == sample.registers->pc &&
         stops.front().sp == sample.registers->values[RolesOf(kNativeArchitecture).sp];
}

void DeepStacks::Deliver(RawSample& sample) {
  // A stop in the kernel would disturb the system call, so those samples stay as they are.
  const bool is_divisible =
      sample.registers != nullptr && sample.kernel_chain.empty() && !sample.memory_was_cut;
  sample.keep = RawSample::Keep::kAlways;
  sample.shallow_bytes = copy_bytes_;
  if (sample.registers != nullptr && !sample.memory_was_cut) {
    const Lock lock(mutex_);
    const auto found = divisions_.find(sample.task.tid);
    // The kernel's work for a stop is ours, not the app's. Where it has no whole stack, it is left to the
    // unsampled time.
    if (found != divisions_.end() && found->second.IsInStop(sample))
      sample.keep = RawSample::Keep::kIfShallow;
    if (is_divisible && found != divisions_.end() && sample.time_ns >= found->second.from_ns &&
        sample.time_ns < found->second.until_ns) {
      found->second.cpu = sample.cpu;
      if (sample.time_ns >= found->second.whole_from_ns) return;
      sample.keep = RawSample::Keep::kIfShallow;
    }
  }
  if (sink_.OnSample(sample) != StackEnd::kCopyExhausted || !is_divisible) return;
  // The kernel's copy also ends at a page that was never touched, as in a large frame.
  if (!sample.IsDeep() && !HasLastingGap(sample)) return;
  const Lock lock(mutex_);
  const auto entry = divisions_.emplace(sample.task.tid, Division{sample.task});
  Division& division = entry.first->second;
  const bool is_new = entry.second || sample.time_ns >= division.until_ns;
  if (is_new) division = {sample.task, sample.cpu};
  if (is_new) kill(getpid(), SIGCHLD);  // Wakes the main thread.
  if (!sample.IsDeep()) division.whole_from_ns = std::min(division.whole_from_ns, NowNs());
}

// The loader has such frames for a moment, which must not cost an ordinary thread its sampling rate.
bool DeepStacks::HasLastingGap(const RawSample& sample) {
  constexpr uint64_t kLastingNs = 50 * kMillisecond;
  constexpr size_t kMostThreadsKept = 10000;
  if (first_gaps_ns_.size() >= kMostThreadsKept) first_gaps_ns_.clear();
  return sample.time_ns >= first_gaps_ns_.emplace(sample.task.tid, sample.time_ns).first->second + kLastingNs;
}

void DeepStacks::SeizeWaitingThreads() {
  const Lock lock(mutex_);
  for (auto& entry : divisions_) {
    Division& division = entry.second;
    if (std::exchange(division.is_waiting, false) && Seize(division.task)) division.from_ns = NowNs();
  }
}

bool DeepStacks::Seize(TaskId task) {
  const auto tid = static_cast<pid_t>(task.tid);
  const auto give_up = [&](const std::string& why) {
    if (errno != ESRCH && !ReadSmallFile(TaskPath(task, "cmdline"), 1).empty())
      sink_.OnNote(Severity::kWarning,
                   "Deep stacks are cut, because " + why + " (" + ErrnoText(errno) + ").");
    return false;
  };
  Tracee tracee{task};
  for (const SampledEvent& event : events_.events()) {
    if (event.spec.metric.period == 0 || !event.spec.user || event.phase == SampledEvent::Phase::kFast ||
        event.phase == SampledEvent::Phase::kWaitStacks)
      continue;
    for (const EventCode& code : event.spec.codes) {
      perf::Attr attr;
      attr.flags = perf::kDisabled | perf::kExcludeKernel | perf::kExcludeHypervisor;
      Encode(event.spec, code, attr);
      attr.period *= kSlowerBy;
      UniqueFd fd = OpenPerfEvent(attr, tid, -1);
      if (!fd || !SignalOnOverflow(fd.get(), tid)) return give_up("the kernel refuses another event");
      tracee.triggers.push_back({std::move(fd), event.spec.metric.id, attr.period});
    }
  }
  if (Ptrace(kPtraceSeize, tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) != 0) {
    return give_up("a thread cannot be traced: it is being debugged, or it or the system forbids ptrace");
  }
  if (tracees_.empty()) MakeThreadPrompt();
  for (const Trigger& trigger : tracee.triggers) ioctl(trigger.event.get(), perf::kIocEnable, 0);
  tracees_[tid] = std::move(tracee);
  return true;
}

void DeepStacks::OnChildStatus(pid_t tid, int status) {
  if (!WIFSTOPPED(status)) return Forget(tid);
  const int event = status >> 16;
  int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_EXEC) {
    // Whichever thread called exec has taken over the leader's id.
    unsigned long caller = 0;
    Ptrace(PTRACE_GETEVENTMSG, tid, 0, reinterpret_cast<uint64_t>(&caller));
    Forget(static_cast<pid_t>(caller));
    Forget(tid);
  }
  const auto found = tracees_.find(tid);
  if (found == tracees_.end())
    return void(Ptrace(PTRACE_DETACH, tid, 0, event == 0 ? static_cast<uint64_t>(signal) : 0));
  Tracee& tracee = found->second;
  if (event == kPtraceEventStop && signal != SIGTRAP) {
    tracee.was_stopped_by_signal = true;
    return void(Ptrace(kPtraceListen, tid));
  }
  TraceeRegisters registers;
  siginfo_t info{};
  if (event != 0 || !registers.Load(tid)) {
    signal = event != 0 ? 0 : signal;
  } else if (signal == kCallStop) {
    signal = 0;
    if (!(tracee.in_call = !tracee.in_call)) tracee.repair.OnCallExit(registers);
  } else if (signal == kSampleSignal &&
             Ptrace(PTRACE_GETSIGINFO, tid, 0, reinterpret_cast<uint64_t>(&info)) == 0 &&
             TakeSample(tracee, registers, info)) {
    signal = 0;
  } else if (!std::exchange(tracee.was_stopped_by_signal, false) && IsUnnoticedSignal(tracee.task, signal)) {
    tracee.repair.Resume(registers, NowNs());
  }
  Ptrace(tracee.repair.active() ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0, static_cast<uint64_t>(signal));
}

bool DeepStacks::TakeSample(Tracee& tracee, const TraceeRegisters& registers, const siginfo_t& signal) {
  const Trigger* trigger = nullptr;
  for (const Trigger& candidate : tracee.triggers) {
    if (signal.si_code > 0 && candidate.event.get() == signal.si_fd) trigger = &candidate;
  }
  if (trigger == nullptr) return false;
  RawSample sample{NowNs(), tracee.task, 0, trigger->metric, trigger->period};
  {
    const Lock lock(mutex_);
    Division& division = divisions_[tracee.task.tid];
    division.stops.push_back({sample.time_ns, registers.pc(), registers.sp()});
    if (division.stops.size() > kMostStopsKept) division.stops.pop_front();
    sample.cpu = division.cpu;
    if (sample.time_ns < division.whole_from_ns) sample.keep = RawSample::Keep::kIfDeep;
  }
  await_mappings_();
  const Registers state = registers.ForUnwinding();
  StoppedStack stack(static_cast<pid_t>(tracee.task.tid), buffer_, limit_bytes_);
  sample.registers = &state;
  sample.memory = &stack;
  sample.shallow_bytes = copy_bytes_;
  sample.is_capped = limit_bytes_ != 0;
  sink_.OnSample(sample);
  Pace(tracee, sample.time_ns, NowNs(), sample.keep == RawSample::Keep::kAlways || sample.IsDeep());
  return true;
}

// Fewer stops for a thread that they hold up, or that is seldom deep. The pace follows many stops and not the
// last one, which would skew the weights. These events are not inherited, so their periods may change.
void DeepStacks::Pace(Tracee& tracee, uint64_t stop_ns, uint64_t end_ns, bool was_of_use) {
  constexpr int kWindow = 24;
  constexpr uint64_t kLongestGapNs = 50 * kMillisecond;
  constexpr unsigned kMostIdleDoublings = 3;
  held_ns_ += end_ns - stop_ns;
  const uint64_t gap_ns = stop_ns - std::exchange(tracee.last_stop_ns, end_ns);
  Window& window = tracee.window;
  window.costly += gap_ns < kLongestGapNs && (end_ns - stop_ns) * kMostHeldShare > gap_ns ? 1 : 0;
  window.useful += was_of_use ? 1 : 0;
  if (++window.stops < kWindow) return;
  const bool is_costly = 2 * window.costly > kWindow;
  const bool is_idle = 8 * window.useful < kWindow && tracee.idle_doublings < kMostIdleDoublings;
  const unsigned halvings = 2 * window.useful > kWindow ? std::exchange(tracee.idle_doublings, 0) : 0;
  tracee.idle_doublings += is_idle ? 1 : 0;
  window = {};
  for (Trigger& trigger : tracee.triggers) {
    const uint64_t period = (is_costly || is_idle ? 2 * trigger.period + 1 : trigger.period) >> halvings;
    if (period != trigger.period && ioctl(trigger.event.get(), perf::kIocPeriod, &period) == 0)
      trigger.period = period;
  }
}

void DeepStacks::Forget(pid_t tid) {
  if (tracees_.erase(tid) == 0) return;
  const Lock lock(mutex_);
  divisions_[static_cast<uint32_t>(tid)].until_ns = NowNs();
}

}  // namespace xprof
