// The recorder's access to the binaries, the vDSO and the processes of this machine.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/files/file_keeper.h"
#include "drivers/files/vsyscall_image.h"
#include "target/base/posix.h"
#include "target/record/image_files.h"

namespace xprof {

// Any thread may use it. What it returns must not outlive it.
class TargetFiles final : public ImageFiles {
 public:
  explicit TargetFiles(const KeeperLimits& limits = KeeperLimits::OfThisMachine()) : keeper_(limits) {}

  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override {
    return OpenAsOf(kAsOfNow, task, mapping).bytes;
  }
  std::shared_ptr<const ByteSource> Vdso() override;
  std::shared_ptr<const ByteSource> Vsyscalls() override { return vsyscalls_; }
  std::string KernelIdentity() override;

  Rank RankOf(uint32_t pid) override;
  MappedImage OpenAsOf(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  bool SearchCode(uint64_t time_ns, TaskId task, const Mapping& mapping, uint64_t address,
                  FoundCode& found) override;
  MemoryMatch CompareWithMemory(TaskId task, const std::vector<CodeExcerpt>& excerpts) override;
  uint64_t PresentNs() override { return NowNs(); }
  void ReleaseDeletedFiles() override { keeper_.ReleaseDeletedFiles(); }

 private:
  FileKeeper keeper_;
  std::mutex vdso_mutex_;
  std::shared_ptr<const ByteSource> vdso_;
  const std::shared_ptr<const ByteSource> vsyscalls_ = CopyOwnVsyscallPage();
};

// A copy of this process's vDSO, which is that of every process of its kind on this kernel. Null if it has
// none.
std::shared_ptr<const ByteSource> CopyOwnVdso();

}  // namespace xprof
