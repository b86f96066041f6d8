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
namespace {

// The entries of a directory of /proc that are processes or threads.
std::vector<pid_t> NumbersIn(const std::string& directory) {
  std::vector<pid_t> ids;
  for (const std::string& name : ListDirectory(directory)) {
    const long id = std::strtol(name.c_str(), nullptr, 10);
    if (id != 0) ids.push_back(static_cast<pid_t>(id));
  }
  return ids;
}

uint64_t TimevalNs(const timeval& time) {
  return static_cast<uint64_t>(time.tv_sec) * kSecond + static_cast<uint64_t>(time.tv_usec) * kMicrosecond;
}

}  // namespace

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

bool HasChildren(TaskId task) { return !ReadSmallFile(TaskPath(task, "children"), /*max_bytes=*/1).empty(); }

std::string FieldOf(const std::string& text, const std::string& name) {
  for (size_t start = text.find(name); start != std::string::npos; start = text.find(name, start + 1)) {
    const bool starts_line = start == 0 || text[start - 1] == '\n';
    if (!starts_line) continue;

    const size_t name_end = start + name.size();
    const size_t line_end = std::min(text.find('\n', name_end), text.size());
    const std::string rest = Trim(text.substr(name_end, line_end - name_end));
    if (StartsWith(rest, ":")) return Trim(rest.substr(1));
  }
  return {};
}

std::vector<std::string> ParseStatFields(const std::string& text) {
  // The name stands in parentheses, and may hold anything, even spaces and parentheses.
  const size_t name_end = text.rfind(')');
  if (name_end == std::string::npos) return {};
  const size_t name_start = text.find('(') + 1;

  // Two spaces, and the one after the name, give empty fields 0 to 2, so the state is field 3 as in proc(5).
  std::vector<std::string> fields = Split("  " + text.substr(name_end + 1), ' ');
  fields.resize(std::max<size_t>(fields.size(), kStatParent + 1));
  fields[kStatName] = text.substr(name_start, name_end - name_start);
  return fields;
}

std::vector<std::string> ReadStatFields(const std::string& path) {
  return ParseStatFields(ReadSmallFile(path));
}

uint64_t StatNumber(const std::vector<std::string>& stat, StatField field) {
  return field < stat.size() ? std::strtoull(stat[field].c_str(), nullptr, /*base=*/10) : 0;
}

uint64_t StatTimeNs(const std::vector<std::string>& stat, StatField field) {
  const uint64_t unit_ns = kSecond / static_cast<uint64_t>(sysconf(_SC_CLK_TCK));
  return StatNumber(stat, field) * unit_ns;
}

std::string NameOf(TaskId task) { return Trim(ReadSmallFile(TaskPath(task, "comm")), "\n"); }

unsigned long KernelFlagsOf(TaskId task) {
  return StatNumber(ReadStatFields(TaskPath(task, "stat")), kStatFlags);
}

bool HasEnded(TaskId task) {
  constexpr unsigned long kExiting = 0x4;  // PF_EXITING
  const std::vector<std::string> stat = ReadStatFields(TaskPath(task, "stat"));
  const bool is_gone = stat.size() <= kStatFlags;
  if (is_gone) return true;
  return (StatNumber(stat, kStatFlags) & kExiting) != 0;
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
  const std::string status = ReadSmallFile(ProcPath(tid, "status"));
  // One id for each nested namespace, the innermost last.
  const std::vector<std::string> ids = Split(FieldOf(status, "NSpid"), '\t');
  return ids.empty() ? tid : static_cast<pid_t>(std::strtol(ids.back().c_str(), nullptr, 10));
}

uint64_t SignalSetOf(const std::string& status, const char* name) {
  return std::strtoull(FieldOf(status, name).c_str(), nullptr, 16);
}

std::vector<std::string> ListDirectory(const std::string& path) {
  std::vector<std::string> names;
  DIR* directory = opendir(path.c_str());
  if (directory == nullptr) return names;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's readdir is safe on a stream that no other thread uses.
  while (const dirent* entry = readdir(directory)) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") names.push_back(name);
  }
  closedir(directory);
  std::sort(names.begin(), names.end());
  return names;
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
  if (!online.empty()) return ParseCpuList(online);

  // Without sysfs, assume that they are numbered without gaps.
  const long count = sysconf(_SC_NPROCESSORS_ONLN);
  return ParseCpuList("0-" + std::to_string(count - 1));
}

CpuTime ChildrenCpuTime() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return {TimevalNs(usage.ru_utime), TimevalNs(usage.ru_stime)};
}

std::vector<Mapping> ParseExecutableMappings(const std::string& maps) {
  // A line is: start-end permissions offset device inode path
  constexpr int kScannedFields = 5;
  std::vector<Mapping> mappings;
  for (const std::string& line : Split(maps, '\n')) {
    Mapping mapping;
    char permissions[sizeof "rwxp"] = {};
    int path_start = 0;
    const int found = std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                                  &mapping.start, &mapping.end, permissions, &mapping.file_offset,
                                  &mapping.inode, &path_start);
    const bool is_executable = permissions[2] == 'x';
    if (found != kScannedFields || !is_executable) continue;

    mapping.path = line.substr(static_cast<size_t>(path_start));
    mappings.push_back(mapping);
  }
  return mappings;
}

std::vector<Mapping> ReadExecutableMappings(pid_t tid) {
  return ParseExecutableMappings(ReadSmallFile(ProcPath(tid, "maps")));
}

}  // namespace xprof
