#include "drivers/waits/blocked_stacks.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "target/arch/arch.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"
#include "target/system/thread_priority.h"

namespace xprof {
namespace {

void RestAfterPass(uint64_t pass_cpu_ns) {
  constexpr uint64_t kShortestRestNs = 700 * kMicrosecond;
  constexpr uint64_t kRestPerWork = 4;  // So polling takes a fifth of a CPU at most.

  const timespec rest = ToTimespec(std::max(kShortestRestNs, kRestPerWork * pass_cpu_ns));
  nanosleep(&rest, /*remaining=*/nullptr);
}

}  // namespace

// The text is "running", or else the number of the system call, its arguments if there is one, the stack
// pointer and the program counter.
bool ParseBlockedRegisters(const std::string& text, const Arch& arch, Registers& registers) {
  constexpr size_t kFewestWords = 3;
  const std::vector<std::string> words = Split(text, ' ');
  if (words.size() < kFewestWords) return false;

  registers.Set(arch.roles.sp, std::strtoull(words[words.size() - 2].c_str(), nullptr, 16));
  registers.pc = std::strtoull(words.back().c_str(), nullptr, 16);
  return true;
}

// Before Linux 4.1, `syscall` has the same stale stack pointer as a sample (see stack_pointer_probe.h), and
// `stat` has the one with which the thread made its last system call. Later they agree, or `stat` has zero.
void MendStackPointer(const std::string& text, const std::vector<std::string>& stat, const Arch& arch,
                      Registers& registers) {
  constexpr size_t kStackPointerField = 29;  // kstkesp in proc(5).
  const bool is_in_system_call = !StartsWith(text, "-");
  if (!is_in_system_call || stat.size() <= kStackPointerField) return;

  const uint64_t sp = std::strtoull(stat[kStackPointerField].c_str(), nullptr, /*base=*/10);
  if (sp != 0) registers.Set(arch.roles.sp, sp);
}

bool CopyStackOfNewWait(TaskId task, const TaskFileReader& read_file, std::string& copied_schedstat,
                        StackCopy& copy) {
  constexpr size_t kCopyBytes = 32 << 10;  // As much as perf_event copies.

  copy.from_ns = NowNs();
  // This file counts the times that the thread was on a CPU. If it is unchanged, so is the wait. A kernel
  // that does not count has no such file, or zeros in it.
  const std::string schedstat = read_file("schedstat");
  const bool can_tell_waits_apart = !schedstat.empty() && schedstat != "0 0 0\n";
  if (can_tell_waits_apart && schedstat == copied_schedstat) return false;

  const std::string system_call = read_file("syscall");
  if (!ParseBlockedRegisters(system_call, NativeArch(), copy.registers)) return false;
  MendStackPointer(system_call, ParseStatFields(read_file("stat")), NativeArch(), copy.registers);

  const uint64_t sp = copy.registers.values[NativeArch().roles.sp];
  const UniqueFd memory(open(TaskPath(task, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  char bytes[kCopyBytes];
  const ssize_t size = pread(memory.get(), bytes, sizeof bytes, static_cast<off_t>(sp));
  if (size <= 0) return false;
  copy.until_ns = NowNs();

  // This look may have begun just before the wait, which gets no other. If the thread has not been on a CPU
  // since, all that was read still held at the look's end.
  const bool is_still_in_wait = can_tell_waits_apart && read_file("schedstat") == schedstat;
  if (is_still_in_wait) copy.from_ns = copy.until_ns;

  copy.bytes.assign(bytes, static_cast<size_t>(size));
  copied_schedstat = schedstat;
  return true;
}

BlockedStacks::BlockedStacks(uint32_t pid) : pids_{pid}, thread_([this] { Poll(); }) {}

BlockedStacks::~BlockedStacks() {
  is_stopping_ = true;
  thread_.join();
}

void BlockedStacks::Watch(uint32_t pid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  pids_.insert(pid);
}

void BlockedStacks::Poll() {
  constexpr int kPassesPerListing = 8;  // Threads come and go far less often than they block.

  RaiseThreadPriority();
  std::map<uint32_t, std::string> copied_schedstats;  // By tid: as of the thread's last copy.
  while (!is_stopping_) {
    const std::vector<TaskId> tasks = ListWatchedTasks();
    const bool is_mostly_of_ended_threads = copied_schedstats.size() > 2 * tasks.size();
    if (is_mostly_of_ended_threads) copied_schedstats.clear();

    for (int pass = 0; pass < kPassesPerListing && !is_stopping_; ++pass) {
      const uint64_t start_cpu_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
      for (const TaskId task : tasks) CopyStackIfBlocked(task, copied_schedstats[task.tid]);
      RestAfterPass(NowNs(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
    }
  }
}

// It also forgets the processes that have ended.
std::vector<TaskId> BlockedStacks::ListWatchedTasks() {
  const std::lock_guard<std::mutex> lock(mutex_);
  std::vector<TaskId> tasks;
  std::vector<uint32_t> ended_pids;
  for (const uint32_t pid : pids_) {
    const std::vector<pid_t> tids = ListThreads(static_cast<pid_t>(pid));
    for (const pid_t tid : tids) tasks.push_back({pid, static_cast<uint32_t>(tid)});
    if (tids.empty()) ended_pids.push_back(pid);
  }
  for (const uint32_t pid : ended_pids) pids_.erase(pid);
  return tasks;
}

void BlockedStacks::CopyStackIfBlocked(TaskId task, std::string& copied_schedstat) {
  const auto read_file = [task](const char* name) { return ReadSmallFile(TaskPath(task, name)); };
  StackCopy copy;
  if (CopyStackOfNewWait(task, read_file, copied_schedstat, copy)) copies_.Add(task.tid, std::move(copy));
}

}  // namespace xprof
