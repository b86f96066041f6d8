#include "target/agent/orphan_watch.h"

#include <algorithm>

#include "drivers/source/wake_main_thread.h"
#include "target/base/posix.h"

namespace xprof {

void OrphanWatch::AddFirstProcess(pid_t pid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  tree_.Claim(pid);
  const auto id = static_cast<uint32_t>(pid);
  threads_[id] = {id};
}

void OrphanWatch::OnFork(uint64_t time_ns, TaskId parent, TaskId child) {
  ForwardingSink::OnFork(time_ns, parent, child);

  // A driver that samples the whole system reports the forks of others too.
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto pid = static_cast<pid_t>(child.pid);
  if (!tree_.HasClaimed(static_cast<pid_t>(parent.pid))) {
    tree_.Disclaim(pid);
    return;
  }

  const bool is_new_process = child.pid != parent.pid;
  if (is_new_process) tree_.Claim(pid);
  threads_[child.pid].insert(child.tid);
  all_gone_since_ns_ = 0;
}

void OrphanWatch::OnExit(uint64_t time_ns, TaskId task) {
  ForwardingSink::OnExit(time_ns, task);

  const std::lock_guard<std::mutex> lock(mutex_);
  const auto process = threads_.find(task.pid);
  if (process == threads_.end()) return;
  process->second.erase(task.tid);
  if (process->second.empty()) threads_.erase(process);
  if (threads_.empty()) WakeMainThread();
}

// The tree has the last word, since perf_event also reports an end when a process executes a setuid program.
bool OrphanWatch::AnyMayBeLeft(uint64_t now_ns) { return AwaitsNews(now_ns) || tree_.HasRunningClaim(); }

// The driver's news is late but in order, so a process may have had a child until its end has been reported.
bool OrphanWatch::AwaitsNews(uint64_t now_ns) {
  // The record of an end may have been lost.
  constexpr uint64_t kLongestDelayNs = 2 * kSecond;

  const std::lock_guard<std::mutex> lock(mutex_);
  if (threads_.empty()) return false;
  const auto is_running = [this](const auto& process) {
    return tree_.IsClaimedAndRunning(static_cast<pid_t>(process.first));
  };
  if (std::any_of(threads_.begin(), threads_.end(), is_running)) return true;

  if (all_gone_since_ns_ == 0) all_gone_since_ns_ = now_ns;
  return now_ns - all_gone_since_ns_ < kLongestDelayNs;
}

}  // namespace xprof
