// What /proc and the CPU clocks tell of every process on the target, and whose it is.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace xprof {

enum class Owner : uint8_t {
  kGone,    // The process has ended and been waited for, or /proc hides it.
  kUser,    // Its real user is the agent's.
  kOther,   // It is another user's, or it has started the agent, as xprof's own SSH session has.
  kNobody,  // It is a kernel thread or a part of the agent, and starts nothing of the user's.
};

struct ProcessState {
  Owner owner = Owner::kGone;
  uint32_t parent = 0;
  std::string name;
  uint64_t start_ticks = 0;  // Tells it from an earlier process with its pid.
  uint32_t cpu = 0;          // Where its first thread last ran.
  bool is_zombie = false;    // It has ended, and waits for no more children.
  // These two are rounded down to hundredths of a second.
  uint64_t system_ns = 0;
  uint64_t children_ns = 0;  // The CPU time of those that it has waited for, with their descendants.
};

// Any thread may use it. The methods are virtual so that tests can script the processes.
class ProcessTable {
 public:
  ProcessTable();
  virtual ~ProcessTable() = default;

  // It changes whenever a process or a thread starts, and is far cheaper than List().
  virtual std::string BirthMark() const;
  virtual std::vector<pid_t> List() const;
  // The exact CPU time of all its threads, ended ones too. False if the process is gone.
  virtual bool ReadCpuTime(uint32_t pid, uint64_t& cpu_ns) const;
  virtual ProcessState Read(uint32_t pid) const;

 private:
  Owner OwnerOf(uint32_t pid, uint32_t parent, uint64_t kernel_flags) const;

  const uint32_t keeper_;
  std::set<uint32_t> ancestors_;  // The agent's.
};

}  // namespace xprof
