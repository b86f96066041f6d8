#include "target/system/proc_files.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {

std::string ProcPath(pid_t pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

std::string TaskPath(TaskId task, const std::string& name) {
  return ProcPath(static_cast<pid_t>(task.pid), "task/" + std::to_string(task.tid) + "/" + name);
}

long ReadNumber(const std::string& path, long fallback) {
  const std::string text = ReadSmallFile(path);
  return text.empty() ? fallback : std::strtol(text.c_str(), nullptr, 10);
}

bool HasChildren(TaskId task) { return !ReadSmallFile(TaskPath(task, "children"), 1).empty(); }

std::string FieldOf(const std::string& text, const std::string& name) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    const std::string rest = Trim(text.substr(at + name.size(), text.find('\n', at) - at - name.size()));
    if (StartsWith(rest, ":")) return Trim(rest.substr(1));
  }
  return {};
}

std::vector<std::string> ReadStatFields(const std::string& path) {
  const std::string text = ReadSmallFile(path);
  const size_t name_end = text.rfind(')');  // The name may hold anything.
  if (name_end == std::string::npos) return {};
  const size_t name_start = text.find('(') + 1;
  std::vector<std::string> fields = Split("  " + text.substr(name_end + 1), ' ');
  fields.resize(std::max<size_t>(fields.size(), kStatParent + 1));
  fields[kStatName] = text.substr(name_start, name_end - name_start);
  return fields;
}

uint64_t UserTimeNs(const std::vector<std::string>& stat) {
  if (stat.size() <= kStatUserTime) return 0;
  const uint64_t unit_ns = kSecond / static_cast<uint64_t>(sysconf(_SC_CLK_TCK));
  return std::strtoull(stat[kStatUserTime].c_str(), nullptr, 10) * unit_ns;
}

std::string NameOf(TaskId task) { return Trim(ReadSmallFile(TaskPath(task, "comm")), "\n"); }

unsigned long KernelFlagsOf(TaskId task) {
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task, "stat"));
  return stat.size() > kStatFlags ? std::strtoul(stat[kStatFlags].c_str(), nullptr, 10) : 0;
}

bool HasEnded(TaskId task) {
  constexpr unsigned long kExiting = 0x4;  // PF_EXITING
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task, "stat"));
  return stat.size() <= kStatFlags || (std::strtoul(stat[kStatFlags].c_str(), nullptr, 10) & kExiting) != 0;
}

pid_t LiveThreadOf(pid_t pid) {
  const auto id = static_cast<uint32_t>(pid);
  if (!HasEnded({id, id})) return pid;
  for (const pid_t tid : ListThreads(pid)) {
    if (!HasEnded({id, static_cast<uint32_t>(tid)})) return tid;
  }
  return pid;
}

pid_t InnerTidOf(pid_t tid) {
  const std::vector<std::string> ids = Split(FieldOf(ReadSmallFile(ProcPath(tid, "status")), "NSpid"), '\t');
  return ids.empty() ? tid : static_cast<pid_t>(std::strtol(ids.back().c_str(), nullptr, 10));
}

uint64_t SignalSetOf(const std::string& status, const char* name) {
  return std::strtoull(FieldOf(status, name).c_str(), nullptr, 16);
}

std::vector<std::string> ListDirectory(const std::string& path) {
  std::vector<std::string> names;
  DIR* directory = opendir(path.c_str());
  if (directory == nullptr) return names;
  while (const dirent* entry = readdir(directory)) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") names.push_back(name);
  }
  closedir(directory);
  std::sort(names.begin(), names.end());
  return names;
}

static std::vector<pid_t> NumbersIn(const std::string& directory) {
  std::vector<pid_t> ids;
  for (const std::string& name : ListDirectory(directory)) {
    if (const long id = std::strtol(name.c_str(), nullptr, 10)) ids.push_back(static_cast<pid_t>(id));
  }
  return ids;
}

std::vector<pid_t> ListProcesses() { return NumbersIn("/proc"); }

std::vector<pid_t> ListThreads(pid_t pid) { return NumbersIn(ProcPath(pid, "task")); }

std::vector<int> ParseCpuList(const std::string& text) {
  std::vector<int> cpus;
  for (const std::string& range : Split(Trim(text), ',')) {
    char* rest = nullptr;
    const long first = std::strtol(range.c_str(), &rest, 10);
    const long last = *rest == '-' ? std::strtol(rest + 1, nullptr, 10) : first;
    for (long cpu = first; cpu <= last; ++cpu) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::vector<int> OnlineCpus() {
  const std::string online = ReadSmallFile("/sys/devices/system/cpu/online");
  return ParseCpuList(online.empty() ? "0-" + std::to_string(sysconf(_SC_NPROCESSORS_ONLN) - 1) : online);
}

CpuTime ChildrenCpuTime() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto to_ns = [](const timeval& time) {
    return static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_usec) * kMicrosecond;
  };
  return {to_ns(usage.ru_utime), to_ns(usage.ru_stime)};
}

std::vector<Mapping> ReadExecutableMappings(pid_t tid) {
  std::vector<Mapping> mappings;
  for (const std::string& line : Split(ReadSmallFile(ProcPath(tid, "maps")), '\n')) {
    Mapping mapping;
    char permissions[5] = {};
    int path_start = 0;
    const int found = std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                                  &mapping.start, &mapping.end, permissions, &mapping.file_offset,
                                  &mapping.inode, &path_start);
    if (found != 5 || permissions[2] != 'x') continue;
    mapping.path = line.substr(static_cast<size_t>(path_start));
    mappings.push_back(mapping);
  }
  return mappings;
}

}  // namespace xprof
