// The binaries, vDSO and kernel symbols of this machine.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "target/record/image_table.h"

namespace xprof {

class TargetFiles final : public ImageFiles {
 public:
  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override;
  std::shared_ptr<const ByteSource> Vdso() override;
  std::string KernelIdentity() override;
  Rank RankOf(uint32_t pid) override;

 private:
  // Device, inode, size, and the time of the last write.
  using FileVersion = std::tuple<uint64_t, uint64_t, uint64_t, time_t, long>;

  std::map<FileVersion, std::shared_ptr<const ByteSource>> open_files_;
  std::shared_ptr<const ByteSource> vdso_;
};

// False where the kernel hides their addresses from this user.
bool CanReadKernelSymbols();
// The lines of /proc/kallsyms that name code.
std::string ReadKernelSymbols();

}  // namespace xprof
