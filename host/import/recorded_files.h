// Finds the binaries of a perf recording on this machine.
#pragma once

#include <map>
#include <set>

#include "drivers/files/target_files.h"
#include "host/import/perf_file.h"
#include "host/symbols/image_store.h"

namespace xprof {

class RecordedFiles final : public ImageFiles {
 public:
  RecordedFiles(const PerfFile& recording, ImageStore& store);

  void AddBuildId(const std::string& path, const std::string& build_id) { build_ids_[path] = build_id; }
  // Where the recording's kernel had a symbol.
  void NoteKernelSymbol(const std::string& name, uint64_t address);
  // The files that were taken by name alone.
  const std::set<std::string>& unverified() const { return unverified_; }

  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override;
  std::shared_ptr<const ByteSource> Vdso() override;
  std::string KernelIdentity() override { return kernel_identity_; }
  std::string IdentityOfMissing(const std::string& path) override;

 private:
  std::shared_ptr<FileSource> Find(const std::string& path);
  void Store(const ImageRecord& image, const std::string& bytes);

  const PerfFile& recording_;
  ImageStore& store_;
  TargetFiles own_;
  bool is_from_here_ = false;
  std::map<std::string, std::string> build_ids_;
  std::map<std::string, std::shared_ptr<const ByteSource>> opened_;
  std::set<std::string> unverified_;
  std::string kernel_identity_;
};

}  // namespace xprof
