#include "drivers/files/target_files.h"

#include <unistd.h>

#include "drivers/files/code_search.h"
#include "drivers/files/live_process.h"
#include "drivers/files/memory_match.h"
#include "drivers/files/running_kernel.h"
#include "target/base/text.h"
#include "target/record/mapping_paths.h"
#include "target/system/proc_files.h"

namespace xprof {

std::shared_ptr<const ByteSource> TargetFiles::Vdso() {
  {
    const std::lock_guard<std::mutex> lock(vdso_mutex_);
    if (vdso_) return vdso_;
  }
  const std::shared_ptr<const ByteSource> copy = CopyOwnVdso();

  // All callers must get the same object.
  const std::lock_guard<std::mutex> lock(vdso_mutex_);
  if (!vdso_) vdso_ = copy;
  return vdso_;
}

std::string TargetFiles::KernelIdentity() { return ReadKernelIdentity(); }

Rank TargetFiles::RankOf(uint32_t pid) {
  // With a separator before the first entry too, each name has one before it.
  const std::string separator(1, '\0');
  const std::string environment = separator + ReadSmallFile(ProcPath(static_cast<pid_t>(pid), "environ"));
  return RankIn([&](const char* name) { return Between(environment, separator + name + "=", separator); });
}

MappedImage TargetFiles::OpenAsOf(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  FileOrigin origin;
  const FileLoss loss = FindOrigin(time_ns, task, mapping, origin);
  if (loss != FileLoss::kNone) return MappedImage::Lost(loss);
  return keeper_.KeepMapped(task, mapping, origin);
}

bool TargetFiles::SearchCode(uint64_t time_ns, TaskId task, const Mapping& mapping, uint64_t address,
                             FoundCode& found) {
  return SearchForCode(keeper_, time_ns, task, mapping, address, found);
}

MemoryMatch TargetFiles::CompareWithMemory(TaskId task, const std::vector<CodeExcerpt>& excerpts) {
  return CompareExcerpts(excerpts, OpenMemory(task));
}

std::shared_ptr<const ByteSource> CopyOwnVdso() {
  for (const Mapping& mapping : ReadExecutableMappings(getpid())) {
    if (!IsVdsoPath(mapping.path)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as text.
    const auto* bytes = reinterpret_cast<const char*>(mapping.start);
    return std::make_shared<MemorySource>(std::string(bytes, mapping.end - mapping.start));
  }
  return nullptr;
}

}  // namespace xprof
