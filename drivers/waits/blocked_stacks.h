// Copies the stacks of blocked threads through /proc, for a user who may not sample context switches.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "target/record/sample_sink.h"

namespace xprof {

class BlockedStacks {
 public:
  struct Copy {
    uint64_t from_ns = 0;  // The reads lie between these two.
    uint64_t until_ns = 0;
    Registers registers;
    std::string bytes;
  };

  explicit BlockedStacks(uint32_t pid);
  BlockedStacks(const BlockedStacks&) = delete;
  BlockedStacks& operator=(const BlockedStacks&) = delete;
  ~BlockedStacks();

  void Watch(uint32_t pid);
  // A copy that was made wholly within a wait, so that it cannot be of another. Forgets the earlier ones.
  bool Take(uint32_t tid, uint64_t from_ns, uint64_t until_ns, Copy& copy);

 private:
  void Poll();
  std::vector<TaskId> ListTasks();
  void Inspect(TaskId task, std::string& last_seen);

  std::mutex mutex_;
  std::set<uint32_t> pids_;
  std::map<uint32_t, std::deque<Copy>> copies_;
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace xprof
