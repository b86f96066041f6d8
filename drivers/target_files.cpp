#include "drivers/target_files.h"

#include <sys/stat.h>

#include <cinttypes>
#include <cstdio>

#include "drivers/proc_files.h"
#include "target/protocol/elf_layout.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

std::string CodeSymbols(size_t max_bytes) {
  const std::string all = ReadSmallFile("/proc/kallsyms", max_bytes);
  std::string kept;
  for (size_t start = 0, end = 0; (end = all.find('\n', start)) != std::string::npos; start = end + 1) {
    const size_t space = all.find(' ', start);
    const char type = space < end ? all[space + 1] : '\0';
    const bool is_code = type == 't' || type == 'T' || type == 'w' || type == 'W';
    if (is_code && all.find_first_not_of('0', start) < space) kept.append(all, start, end + 1 - start);
  }
  return kept;
}

}  // namespace

std::shared_ptr<const ByteSource> TargetFiles::OpenMapped(TaskId task, const Mapping& mapping) {
  const auto tid = static_cast<pid_t>(task.tid);
  char range[48];
  (void)std::snprintf(range, sizeof range, "map_files/%" PRIx64 "-%" PRIx64, mapping.start, mapping.end);
  // The process may have another root, or be gone already. A deleted file is reachable only through it.
  std::vector<std::string> candidates = {ProcPath(tid, "root") + mapping.path, mapping.path};
  if (mapping.inode != 0) candidates.insert(candidates.end(), {ProcPath(tid, range), ProcPath(tid, "exe")});
  for (const std::string& path : candidates) {
    const std::shared_ptr<FileSource> file = FileSource::Open(path);
    struct stat status {};
    if (!file || fstat(file->fd(), &status) != 0) continue;
    // Overlay file systems may add high bits to the number that stat gives.
    if (mapping.inode != 0 && static_cast<uint32_t>(status.st_ino) != static_cast<uint32_t>(mapping.inode))
      continue;
    const FileVersion version(status.st_dev, status.st_ino, file->size(), status.st_mtim.tv_sec,
                              status.st_mtim.tv_nsec);
    return open_files_.emplace(version, file).first->second;
  }
  return nullptr;
}

// Every 64-bit process on a kernel has the same one, so ours will do.
std::shared_ptr<const ByteSource> TargetFiles::Vdso() {
  if (vdso_) return vdso_;
  for (const Mapping& mapping : ReadExecutableMappings(getpid())) {
    if (mapping.path != "[vdso]") continue;
    const auto* bytes = reinterpret_cast<const char*>(mapping.start);  // NOLINT(performance-no-int-to-ptr)
    vdso_ = std::make_shared<MemorySource>(std::string(bytes, mapping.end - mapping.start));
  }
  return vdso_;
}

// The build id does not suffice: each boot, and each module loaded, puts code at new addresses.
std::string TargetFiles::KernelIdentity() {
  if (!CanReadKernelSymbols()) return {};
  std::string placement = ReadSmallFile("/proc/sys/kernel/random/boot_id") + ReadSmallFile("/proc/version");
  for (const std::string& line : Split(ReadSmallFile("/proc/modules"), '\n')) {
    placement += line.substr(0, line.find(' ')) + Between(line + " ", " 0x", " ");
  }
  return "k" + FindBuildId(ReadSmallFile("/sys/kernel/notes")) + ContentHash(MemorySource(placement));
}

Rank TargetFiles::RankOf(uint32_t pid) {
  const std::string end(1, '\0');
  const std::string environment = end + ReadSmallFile(ProcPath(static_cast<pid_t>(pid), "environ"));
  return RankIn([&](const char* name) { return Between(environment, end + name + "=", end); });
}

bool CanReadKernelSymbols() { return !CodeSymbols(size_t{64} << 10).empty(); }

std::string ReadKernelSymbols() { return CodeSymbols(size_t{128} << 20); }

}  // namespace xprof
