#include "drivers/user/process_table.h"

#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

std::vector<std::string> ReadProcessStat(uint32_t pid) {
  return ReadStatFields(ProcPath(static_cast<pid_t>(pid), "stat"));
}

}  // namespace

// Only the ancestors themselves are left out, and not what else they start: the app's own ssh commands may
// share xprof's connection.
ProcessTable::ProcessTable() : keeper_(static_cast<uint32_t>(getppid())) {
  uint32_t pid = keeper_;
  while (pid != 0 && ancestors_.insert(pid).second) {
    pid = static_cast<uint32_t>(StatNumber(ReadProcessStat(pid), kStatParent));
  }
}

// The file ends with the id that was handed out last.
std::string ProcessTable::BirthMark() const {
  const std::vector<std::string> words = Split(ReadSmallFile("/proc/loadavg"), ' ');
  return words.empty() ? "" : words.back();
}

std::vector<pid_t> ProcessTable::List() const { return ListProcesses(); }

// Any user may read the clock of any process. Its id is made as clock_getcpuclockid makes it, but without the
// system call by which that checks the process.
bool ProcessTable::ReadCpuTime(uint32_t pid, uint64_t& cpu_ns) const {
  constexpr uint32_t kPidShift = 3;
  constexpr uint32_t kSchedulerClock = 2;  // CPUCLOCK_SCHED
  const auto clock = static_cast<clockid_t>((~pid << kPidShift) | kSchedulerClock);

  timespec time{};
  if (clock_gettime(clock, &time) != 0) return false;
  cpu_ns = static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_nsec);
  return true;
}

ProcessState ProcessTable::Read(uint32_t pid) const {
  const std::vector<std::string> stat = ReadProcessStat(pid);
  if (stat.size() <= kStatProcessor) return {};

  ProcessState state;
  state.parent = static_cast<uint32_t>(StatNumber(stat, kStatParent));
  state.owner = OwnerOf(pid, state.parent, StatNumber(stat, kStatFlags));
  state.name = stat[kStatName];
  state.start_ticks = StatNumber(stat, kStatStartTime);
  state.cpu = static_cast<uint32_t>(StatNumber(stat, kStatProcessor));
  state.is_zombie = stat[kStatState] == "Z";
  state.system_ns = StatTimeNs(stat, kStatSystemTime);
  state.children_ns = StatTimeNs(stat, kStatChildrenUserTime) + StatTimeNs(stat, kStatChildrenSystemTime);
  return state;
}

Owner ProcessTable::OwnerOf(uint32_t pid, uint32_t parent, uint64_t kernel_flags) const {
  constexpr uint64_t kKernelThread = 0x200000;  // PF_KTHREAD
  const bool is_of_agent = pid == keeper_ || parent == keeper_;
  if (is_of_agent || (kernel_flags & kKernelThread) != 0) return Owner::kNobody;
  if (ancestors_.count(pid) != 0) return Owner::kOther;

  // The real user comes first. The owner of the directory would not do: that is root for a hidden process.
  const std::string users = FieldOf(ReadSmallFile(ProcPath(static_cast<pid_t>(pid), "status")), "Uid");
  if (users.empty()) return Owner::kGone;
  return std::strtoul(users.c_str(), nullptr, /*base=*/10) == getuid() ? Owner::kUser : Owner::kOther;
}

}  // namespace xprof
