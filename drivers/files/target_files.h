// The binaries, vDSO and kernel symbols of this machine.
#pragma once

#include <memory>
#include <string>

#include "drivers/files/file_keeper.h"
#include "target/record/image_table.h"

namespace xprof {

class TargetFiles final : public ImageFiles {
 public:
  explicit TargetFiles(const KeeperLimits& limits = KeeperLimits::OfThisMachine()) : keeper_(limits) {}

  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override {
    return OpenAsOf(0, task, mapping).bytes;
  }
  std::shared_ptr<const ByteSource> Vdso() override;
  std::string KernelIdentity() override;
  Rank RankOf(uint32_t pid) override;
  MappedImage OpenAsOf(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  bool SearchCode(uint64_t time_ns, TaskId task, const Mapping& mapping, uint64_t address,
                  FoundCode& found) override;
  Testimony Hear(TaskId task, const std::vector<Witness>& witnesses) override;
  uint64_t PresentNs() override { return NowNs(); }
  void Tidy() override { keeper_.Tidy(); }

 private:
  FileKeeper keeper_;
  std::shared_ptr<const ByteSource> vdso_;
};

// False where the kernel hides their addresses from this user.
bool CanReadKernelSymbols();
// The lines of /proc/kallsyms that name code.
std::string ReadKernelSymbols();

}  // namespace xprof
