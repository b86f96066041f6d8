#include "drivers/perf/running_tasks.h"

#include <cerrno>
#include <set>

#include "target/system/proc_files.h"

namespace xprof {

int OpenOtherThreads(pid_t pid, pid_t opened_tid, EventSet& events) {
  constexpr int kMostRounds = 4;  // Threads born later have a parent that passes the events on.
  std::set<pid_t> opened = {opened_tid};
  for (int round = 0; round < kMostRounds; ++round) {
    const size_t before = opened.size();
    for (const pid_t tid : ListThreads(pid)) {
      const int error = opened.insert(tid).second ? events.AddThread(tid) : 0;
      if (error != 0 && error != ESRCH) return error;
    }
    if (opened.size() == before) break;
  }
  return 0;
}

void DescribeRunning(pid_t pid, uint64_t time_ns, SampleSink& sink) {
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
  if (live_tid != pid) sink.OnExit(time_ns, leader);
}

}  // namespace xprof
