#include "drivers/files/target_files.h"

#include "drivers/files/code_search.h"
#include "drivers/files/elf_placement.h"
#include "drivers/files/live_process.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/system/proc_files.h"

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

MappedImage TargetFiles::OpenAsOf(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  FileOrigin origin;
  const FileLoss loss = FindOrigin(time_ns, task, mapping, origin);
  if (loss != FileLoss::kNone) return {nullptr, nullptr, loss};
  return keeper_.KeepMapped(task, mapping, origin);
}

bool TargetFiles::SearchCode(uint64_t time_ns, TaskId task, const Mapping& mapping, uint64_t address,
                             FoundCode& found) {
  return SearchForCode(keeper_, time_ns, task, mapping, address, found);
}

Testimony TargetFiles::Hear(TaskId task, const std::vector<Witness>& witnesses) {
  return HearWitnesses(witnesses, OpenMemory(task));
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
