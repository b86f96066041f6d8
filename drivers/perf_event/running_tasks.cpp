#include "drivers/perf_event/running_tasks.h"

#include <cerrno>
#include <set>

#include "drivers/proc_files.h"
#include "target/protocol/text.h"

namespace xprof {

int OpenOtherThreads(pid_t pid, EventSet& events) {
  constexpr int kMostRounds = 4;  // Threads born later have a parent that passes the events on.
  std::set<pid_t> opened = {pid};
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
  const auto name_of = [](TaskId task) { return Trim(ReadSmallFile(TaskPath(task, "comm")), "\n"); };
  sink.OnExec(time_ns, leader.pid, name_of(leader), true);
  sink.OnAllMappings(time_ns, leader, ReadExecutableMappings(pid));
  for (const pid_t tid : ListThreads(pid)) {
    if (tid == pid) continue;
    const TaskId thread{leader.pid, static_cast<uint32_t>(tid)};
    sink.OnFork(time_ns, leader, thread);
    sink.OnRename(time_ns, thread, name_of(thread));
  }
}

}  // namespace xprof
