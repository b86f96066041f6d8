// What a driver tells the recorder about processes, threads and their code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/system/mapping.h"
#include "target/system/task_id.h"

namespace xprof {

// The calls must come from one thread at a time, in the order in which things happened. Each has taken effect
// when it returns. Those about mappings open the files at once, and so may take a while.
class TaskSink {
 public:
  virtual ~TaskSink() = default;

  // For a new thread too, which has the pid of its parent.
  virtual void OnFork(uint64_t time_ns, TaskId parent, TaskId child) = 0;
  // Kernels before 3.16 do not tell an exec from a rename, and then the old mappings have to stay.
  virtual void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) = 0;
  virtual void OnRename(uint64_t time_ns, TaskId task, const std::string& name) = 0;
  virtual void OnExit(uint64_t time_ns, TaskId task) = 0;

  // An executable mapping, which replaces whatever it overlaps.
  virtual void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) = 0;
  // All executable mappings of the process, which replace all earlier ones.
  virtual void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) = 0;
};

}  // namespace xprof
