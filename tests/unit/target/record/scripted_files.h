// The files of a machine that a test makes up.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "target/record/image_files.h"
#include "tests/unit/target/record/small_program.h"

namespace xprof {

class ScriptedFile final : public LiveFile {
 public:
  explicit ScriptedFile(std::string bytes = small_program::File(), std::string build_id = "")
      : bytes_(std::move(bytes)), build_id_(std::move(build_id)) {}

  uint64_t size() const override { return bytes_.size(); }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override {
    if (before_read) before_read(offset, count);
    if (offset == small_program::kUnwindData) ++unwind_data_reads;
    return facts.loss == FileLoss::kNone && bytes_.ReadAt(offset, data, count);
  }
  State state() const override { return facts; }
  void SetAwaited(bool awaited) override { is_awaited = awaited; }
  const std::string& build_id() const override { return build_id_; }

  State facts;
  std::atomic<bool> is_awaited = false;
  mutable std::atomic<int> unwind_data_reads = 0;
  std::function<void(uint64_t offset, size_t count)> before_read;

 private:
  const MemorySource bytes_;
  const std::string build_id_;
};

class ScriptedFiles final : public ImageFiles {
 public:
  // The result lives as long as the path leads to it, or the recorder holds it.
  std::shared_ptr<ScriptedFile> Add(const std::string& path, const std::string& build_id = "") {
    by_path[path] = std::make_shared<ScriptedFile>(small_program::File(), build_id);
    return by_path[path];
  }

  // From now on, a search finds the program at that address.
  std::shared_ptr<ScriptedFile> Hide(const std::string& path, uint64_t address) {
    auto file = std::make_shared<ScriptedFile>();
    hidden = FoundCode{.mapping = {address, address + small_program::kCodeEnd, 0, 0, path},
                       .image = {file, file.get()}};
    return file;
  }

  std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) override {
    return OpenAsOf(0, task, mapping).bytes;
  }
  MappedImage OpenAsOf(uint64_t /*time_ns*/, TaskId /*task*/, const Mapping& mapping) override {
    Note("open");
    const auto found = by_path.find(mapping.path);
    if (found == by_path.end()) return {.loss = loss_of_missing};
    return {found->second, found->second.get()};
  }
  std::shared_ptr<const ByteSource> Vdso() override {
    Note("vdso");
    return vdso_;
  }
  std::string KernelIdentity() override {
    Note("kernel");
    return "the kernel";
  }
  std::string IdentityOfMissing(const std::string& path) override { return "missing " + path; }
  Rank RankOf(uint32_t /*pid*/) override {
    Note("rank");
    return rank;
  }
  bool SearchCode(uint64_t /*time_ns*/, TaskId /*task*/, const Mapping& /*mapping*/, uint64_t /*address*/,
                  FoundCode& found) override {
    ++searches;
    Note("search");
    if (hidden) found = *hidden;
    return hidden.has_value();
  }
  MemoryMatch CompareWithMemory(TaskId /*task*/, const std::vector<CodeExcerpt>& /*excerpts*/) override {
    ++comparisons;
    Note("compare");
    return comparison;
  }
  uint64_t PresentNs() override { return present_ns; }
  void ReleaseDeletedFiles() override { Note("release"); }

  std::map<std::string, std::shared_ptr<ScriptedFile>> by_path;
  FileLoss loss_of_missing = FileLoss::kGone;
  std::optional<FoundCode> hidden;
  MemoryMatch comparison = MemoryMatch::kSame;
  Rank rank;
  uint64_t present_ns = 0;
  std::atomic<int> searches = 0;
  std::atomic<int> comparisons = 0;
  std::function<void(const std::string& operation)> before_operation;

 private:
  void Note(const std::string& operation) const {
    if (before_operation) before_operation(operation);
  }

  const std::shared_ptr<const ByteSource> vdso_ = std::make_shared<MemorySource>(small_program::File());
};

}  // namespace xprof
