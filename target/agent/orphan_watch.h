// Keeps track of the app's processes on a kernel that cannot give its orphans to the agent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>
#include <set>
#include <unordered_map>

#include "drivers/call_counts/forwarding_sink.h"
#include "target/agent/process_tree.h"

namespace xprof {

// An orphan there becomes a child of init, and nothing in /proc ties it to the app any more. But the driver
// hears of every fork, so this stands between the driver and its sink, and tells the tree of each new
// process.
class OrphanWatch final : public ForwardingSink {
 public:
  OrphanWatch(ProcessTree& tree, SampleSink& next) : ForwardingSink(next), tree_(tree) {}

  void AddFirstProcess(pid_t pid);

  // These two may come from any thread.
  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override;
  void OnExit(uint64_t time_ns, TaskId task) override;

  // For the main thread, once the agent has no children left: whether any of the app's processes may still
  // run. That thread is woken when the last one has ended.
  bool AnyMayBeLeft(uint64_t now_ns);

 private:
  bool AwaitsNews(uint64_t now_ns);

  ProcessTree& tree_;
  std::mutex mutex_;  // For the next two.
  // By process: the threads whose start the driver has reported, and whose end it has not. Old kernels
  // may report an end twice.
  std::unordered_map<uint32_t, std::set<uint32_t>> threads_;
  uint64_t all_gone_since_ns_ = 0;  // Zero unless those processes were all gone at the last look.
};

}  // namespace xprof
