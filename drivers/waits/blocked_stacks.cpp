#include "drivers/waits/blocked_stacks.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"
#include "target/system/thread_priority.h"

namespace xprof {

using Lock = std::lock_guard<std::mutex>;

BlockedStacks::BlockedStacks(uint32_t pid) : pids_{pid}, thread_([this] { Poll(); }) {}

BlockedStacks::~BlockedStacks() {
  is_stopping_ = true;
  thread_.join();
}

void BlockedStacks::Watch(uint32_t pid) {
  const Lock lock(mutex_);
  pids_.insert(pid);
}

bool BlockedStacks::Take(uint32_t tid, uint64_t from_ns, uint64_t until_ns, Copy& copy) {
  const Lock lock(mutex_);
  const auto entry = copies_.find(tid);
  if (entry == copies_.end()) return false;
  bool is_found = false;
  for (auto& copies = entry->second; !copies.empty() && copies.front().until_ns <= until_ns;
       copies.pop_front()) {
    if (copies.front().from_ns < from_ns) continue;
    copy = std::move(copies.front());
    is_found = true;
  }
  if (entry->second.empty()) copies_.erase(entry);
  return is_found;
}

void BlockedStacks::Poll() {
  constexpr uint64_t kShortestPauseNs = 700 * kMicrosecond;
  constexpr uint64_t kIdleShare = 4;  // It rests this many times as long as it works.
  constexpr int kPassesPerListing = 8;
  MakeThreadPrompt();
  std::map<uint32_t, std::string> last_seen;
  while (!is_stopping_) {
    const std::vector<TaskId> tasks = ListTasks();
    if (last_seen.size() > 2 * tasks.size()) last_seen.clear();
    for (int pass = 0; pass < kPassesPerListing && !is_stopping_; ++pass) {
      const uint64_t start_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
      for (const TaskId task : tasks) Inspect(task, last_seen[task.tid]);
      const timespec pause =
          ToTimespec(std::max(kShortestPauseNs, kIdleShare * (NowNs(CLOCK_THREAD_CPUTIME_ID) - start_ns)));
      nanosleep(&pause, nullptr);
    }
  }
}

std::vector<TaskId> BlockedStacks::ListTasks() {
  const Lock lock(mutex_);
  std::vector<TaskId> tasks;
  for (auto pid = pids_.begin(); pid != pids_.end();) {
    const std::vector<pid_t> tids = ListThreads(static_cast<pid_t>(*pid));
    for (const pid_t tid : tids) tasks.push_back({*pid, static_cast<uint32_t>(tid)});
    pid = tids.empty() ? pids_.erase(pid) : std::next(pid);
  }
  return tasks;
}

// The file `syscall` says "running", or ends with the stack pointer and the program counter.
void BlockedStacks::Inspect(TaskId task, std::string& last_seen) {
  constexpr size_t kCopyBytes = 32 << 10;
  constexpr size_t kMostCopiesHeld = 512;
  Copy copy;
  copy.from_ns = NowNs();
  // It counts the thread's turns on a CPU, so an unchanged one means the same wait.
  const std::string turns = ReadSmallFile(TaskPath(task, "schedstat"), 256);
  if (!turns.empty() && turns == last_seen) return;
  const std::vector<std::string> words = Split(ReadSmallFile(TaskPath(task, "syscall"), 256), ' ');
  if (words.size() < 3) return;
  const uint64_t sp = std::strtoull(words[words.size() - 2].c_str(), nullptr, 16);
  copy.registers.Set(RolesOf(kNativeArchitecture).sp, sp);
  copy.registers.pc = std::strtoull(words.back().c_str(), nullptr, 16);
  const UniqueFd memory(open(TaskPath(task, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  char bytes[kCopyBytes];
  const ssize_t size = pread(memory.get(), bytes, sizeof bytes, static_cast<off_t>(sp));
  if (size <= 0) return;
  copy.until_ns = NowNs();
  copy.bytes.assign(bytes, static_cast<size_t>(size));
  last_seen = turns;
  const Lock lock(mutex_);
  std::deque<Copy>& copies = copies_[task.tid];
  if (copies.size() < kMostCopiesHeld) copies.push_back(std::move(copy));
}

}  // namespace xprof
