#include "drivers/perf/running_tasks.h"

#include <set>

#include "target/system/proc_files.h"

namespace xprof {

Problem AddThreadsOfProcess(pid_t pid, pid_t opened_tid, EventSet& events) {
  // Each round finds the threads that were born during the one before. After a few, every new thread has a
  // parent that passes the events on.
  constexpr int kMostRounds = 4;

  std::set<pid_t> opened = {opened_tid};
  for (int round = 0; round < kMostRounds; ++round) {
    const size_t count_before = opened.size();
    for (const pid_t tid : ListThreads(pid)) {
      const bool is_new = opened.insert(tid).second;
      if (!is_new) continue;
      Problem problem = events.AddThread(tid);
      if (problem.failed()) return problem;
    }
    if (opened.size() == count_before) break;
  }
  return {};
}

void DescribeRunningProcess(pid_t pid, uint64_t time_ns, TaskSink& sink) {
  const TaskId leader{static_cast<uint32_t>(pid), static_cast<uint32_t>(pid)};
  sink.OnExec(time_ns, leader.pid, NameOf(leader), /*is_certain=*/true);

  for (const pid_t tid : ListThreads(pid)) {
    if (tid == pid) continue;
    const TaskId thread{leader.pid, static_cast<uint32_t>(tid)};
    sink.OnFork(time_ns, leader, thread);
    sink.OnRename(time_ns, thread, NameOf(thread));
  }

  const pid_t live_tid = LiveThreadOf(pid);
  sink.OnAllMappings(time_ns, {leader.pid, static_cast<uint32_t>(live_tid)},
                     ReadExecutableMappings(live_tid));
  const bool has_leader_exited = live_tid != pid;
  if (has_leader_exited) sink.OnExit(time_ns, leader);
}

}  // namespace xprof
