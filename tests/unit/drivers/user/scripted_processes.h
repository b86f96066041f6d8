// A process table whose processes a test starts, runs and ends.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "drivers/user/process_table.h"
#include "target/base/posix.h"

namespace xprof {

// The ids are above the kernel's limit, so the real /proc knows none of them.
constexpr uint32_t kDaemon = 5000000;
constexpr uint32_t kServer = 5000001;
constexpr uint32_t kShell = 5000002;
constexpr uint32_t kWorker = 5000003;

// Waiting for a child takes the parent a moment, too.
constexpr uint64_t kReapingNs = 1;

class ScriptedProcesses final : public ProcessTable {
 public:
  struct Process {
    ProcessState state;
    uint64_t cpu_ns = 0;
  };

  Process& Start(uint32_t pid, Owner owner, const std::string& name, uint32_t parent = 1) {
    ++birth_count;
    processes[pid] = {{.owner = owner, .parent = parent, .name = name, .start_ticks = birth_count}};
    return processes[pid];
  }
  void Run(uint32_t pid, uint64_t cpu_ns) { processes.at(pid).cpu_ns += cpu_ns; }
  void Reap(uint32_t pid, uint32_t parent) {
    const Process& child = processes.at(pid);
    processes.at(parent).state.children_ns += child.cpu_ns + child.state.children_ns;
    Run(parent, kReapingNs);
    processes.erase(pid);
  }

  std::string BirthMark() const override { return std::to_string(birth_count); }
  std::vector<pid_t> List() const override {
    ++listing_count;
    std::vector<pid_t> pids;
    pids.reserve(processes.size());
    for (const auto& [pid, process] : processes) pids.push_back(static_cast<pid_t>(pid));
    return pids;
  }
  bool ReadCpuTime(uint32_t pid, uint64_t& cpu_ns) const override {
    if (!processes.contains(pid)) return false;
    cpu_ns = processes.at(pid).cpu_ns;
    return true;
  }
  ProcessState Read(uint32_t pid) const override {
    ++read_count;
    return processes.contains(pid) ? processes.at(pid).state : ProcessState();
  }

  std::map<uint32_t, Process> processes;
  uint64_t birth_count = 0;
  mutable int listing_count = 0;
  mutable int read_count = 0;
};

}  // namespace xprof
