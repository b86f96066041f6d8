// Finds the binaries of a perf recording on this machine.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "host/import/record_replay.h"
#include "host/import/recording_description.h"
#include "host/symbols/store/image_store.h"
#include "target/record/image_files.h"

namespace xprof {

// It is for the importer's one thread.
class RecordedFiles final : public ImageFiles, public MappingFacts {
 public:
  RecordedFiles(const RecordingDescription& recording, ImageStore& store);

  // The names of the files that were taken by name alone.
  const std::set<std::string>& unverified() const { return unverified_; }

  void AddBuildId(const std::string& path, const std::string& build_id) override {
    build_ids_[path] = build_id;
  }
  void AddKernelSymbol(const std::string& name, uint64_t address) override;

  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override;
  std::shared_ptr<const ByteSource> Vdso() override;
  std::string KernelIdentity() override { return kernel_identity_; }
  std::string IdentityOfMissing(const std::string& path) override { return BuildIdOf(path); }

 private:
  // Empty when the recording has none.
  std::string BuildIdOf(const std::string& path) const;
  // These give null if they find nothing.
  std::shared_ptr<const ByteSource> FindFile(const std::string& path);
  std::shared_ptr<const ByteSource> FindByName(const std::string& path);
  std::shared_ptr<const ByteSource> FindVdso();
  void KeepForSymbols(const ImageRecord& image, const ByteSource& bytes);

  const RecordingDescription& recording_;
  ImageStore& store_;
  const bool is_from_here_;  // This machine has made it, on the same release of the kernel.
  std::map<std::string, std::string> build_ids_;  // By path.
  // By path and build id. A file that was not found is null.
  std::map<std::string, std::shared_ptr<const ByteSource>> files_;
  std::optional<std::shared_ptr<const ByteSource>> vdso_;
  std::set<std::string> unverified_;
  std::string kernel_identity_;
};

}  // namespace xprof
