// Copies the stacks of blocked threads through /proc, for waits whose stacks perf_event cannot sample.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "drivers/waits/stack_copies.h"
#include "target/arch/arch.h"
#include "target/system/task_id.h"

namespace xprof {

// A thread of its own looks at all threads of the watched processes about once a millisecond. It never stops
// one, so a thread may wake while its stack is being read; the times in each copy let its user rule that out.
// Any thread may call the methods.
class BlockedStacks {
 public:
  explicit BlockedStacks(uint32_t pid);
  BlockedStacks(const BlockedStacks&) = delete;
  BlockedStacks& operator=(const BlockedStacks&) = delete;
  ~BlockedStacks();

  // Until the process ends.
  void Watch(uint32_t pid);
  StackCopies& copies() { return copies_; }

 private:
  void Poll();
  std::vector<TaskId> ListWatchedTasks();
  void CopyStackIfBlocked(TaskId task, std::string& copied_schedstat);

  StackCopies copies_;
  std::mutex mutex_;  // For the next.
  std::set<uint32_t> pids_;
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

// Gives the text of a task's file in /proc, by the file's name.
using TaskFileReader = std::function<std::string(const char* name)>;

// False unless the task is in a wait of which no copy was made yet. `copied_schedstat` tells waits apart, and
// is kept from one look at the task to the next.
bool CopyStackOfNewWait(TaskId task, const TaskFileReader& read_file, std::string& copied_schedstat,
                        StackCopy& copy);

// Takes the text of a task's file `syscall` in /proc. False unless the task is blocked.
bool ParseBlockedRegisters(const std::string& text, const Arch& arch, Registers& registers);
// Takes that text again, and the fields of the task's file `stat`, which may know better.
void MendStackPointer(const std::string& text, const std::vector<std::string>& stat, const Arch& arch,
                      Registers& registers);

}  // namespace xprof
