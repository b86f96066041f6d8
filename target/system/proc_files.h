// What the kernel tells of tasks and CPUs, mostly through /proc and /sys.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "target/system/mapping.h"
#include "target/system/task_id.h"

namespace xprof {

// /proc/PID/NAME and /proc/PID/task/TID/NAME.
std::string ProcPath(pid_t pid, const std::string& name);
std::string TaskPath(TaskId task, const std::string& name);

// The file's first line as a number.
long ReadNumber(const std::string& path, long fallback);
// The value in a file of "Name: value" lines; empty when there is none.
std::string FieldOf(const std::string& text, const std::string& name);
bool HasChildren(TaskId task);

// The fields of a stat file, numbered as in proc(5).
enum StatField : size_t {
  kStatName = 2,
  kStatState = 3,
  kStatParent = 4,
  kStatFlags = 9,
  kStatUserTime = 14,
  kStatSystemTime = 15,
  kStatChildrenUserTime = 16,
  kStatChildrenSystemTime = 17,
  kStatStartTime = 22,
  kStatVirtualSize = 23,
  kStatProcessor = 39
};
// The result is indexed by StatField, and is empty if the task is gone.
std::vector<std::string> ParseStatFields(const std::string& text);
std::vector<std::string> ReadStatFields(const std::string& path);
// These give zero if the task is gone. Times are rounded down to a hundredth of a second.
uint64_t StatNumber(const std::vector<std::string>& stat, StatField field);
uint64_t StatTimeNs(const std::vector<std::string>& stat, StatField field);
inline uint64_t UserTimeNs(const std::vector<std::string>& stat) { return StatTimeNs(stat, kStatUserTime); }

std::string NameOf(TaskId task);
// The kernel's PF_ flags; zero if the task is gone.
unsigned long KernelFlagsOf(TaskId task);
// Whether the task is gone, a zombie, or on its way there.
bool HasEnded(TaskId task);
// The leader, unless that has exited: then /proc shows the memory and arguments only under the others.
pid_t LiveThreadOf(pid_t pid);
// The id by which a thread knows itself, which is another inside a pid namespace. That takes Linux 4.1.
pid_t InnerTidOf(pid_t tid);

constexpr uint64_t SignalBit(int signal) { return uint64_t{1} << (signal - 1); }
// Such as "SigPnd", from the text of a status file.
uint64_t SignalSetOf(const std::string& status, const char* name);

// The names in it, sorted. Empty when it cannot be read.
std::vector<std::string> ListDirectory(const std::string& path);

std::vector<pid_t> ListProcesses();
std::vector<pid_t> ListThreads(pid_t pid);

// Parses "0-3,8".
std::vector<int> ParseCpuList(const std::string& text);
std::vector<int> OnlineCpus();

struct CpuTime {
  uint64_t user_ns = 0;
  uint64_t system_ns = 0;
  uint64_t total_ns() const { return user_ns + system_ns; }
};
// Of the children that have been waited for, with the descendants that those waited for.
CpuTime ChildrenCpuTime();

// From the text of /proc/PID/maps.
std::vector<Mapping> ParseExecutableMappings(const std::string& maps);
std::vector<Mapping> ReadExecutableMappings(pid_t tid);

}  // namespace xprof
