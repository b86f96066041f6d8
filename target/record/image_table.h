// Every binary and other body of code that the run has mapped.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "target/protocol/ranks.h"
#include "target/record/sample_sink.h"
#include "target/record/stream_writer.h"
#include "target/unwind/code_map.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

// How the recorder reaches the machine. Null means that the bytes cannot be had.
class ImageFiles {
 public:
  virtual ~ImageFiles() = default;
  // Gives the same object for the same version of the same file.
  virtual std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) = 0;
  virtual std::shared_ptr<const ByteSource> Vdso() = 0;
  // Changes whenever kernel addresses may mean something else.
  virtual std::string KernelIdentity() = 0;
  // Of a file that could not be opened, so that it can be found later.
  virtual std::string IdentityOfMissing(const std::string& /*path*/) { return {}; }
  virtual Rank RankOf(uint32_t /*pid*/) { return {}; }
};

constexpr uint32_t kKernelImage = 1;

struct Image {
  ImageRecord record;
  std::shared_ptr<const ByteSource> bytes;
  std::unique_ptr<UnwindModule> module;
  uint32_t announced_epoch = 0;
};

// A process that may name its generated code in a file.
struct JitHint {
  uint32_t pid;
  std::string dump_path;  // Empty for a perf map.
};

class ImageTable {
 public:
  ImageTable(Architecture architecture, ImageFiles& files);

  // Opens the file at once, since it may be replaced or deleted later.
  CodeRegion RegionFor(uint64_t time_ns, TaskId task, const Mapping& mapping);
  std::vector<JitHint> TakeJitHints() { return std::exchange(jit_hints_, {}); }
  void AddUnwindTables(const std::vector<Label>& tables) { unwind_tables_ = tables; }
  // Reads the unwind data on first use.
  UnwindModule* ModuleOf(uint32_t id);
  // Writes the image's record if this epoch lacks it.
  void Announce(uint32_t id, StreamWriter& writer);
  const Image* Find(uint32_t id) const { return id < images_.size() ? &images_[id] : nullptr; }

  uint32_t Intern(ImageKind kind, const std::string& path, std::shared_ptr<const ByteSource> bytes,
                  uint64_t time_ns);
  uint32_t InternNamed(const std::string& module, const std::string& function);

 private:
  Architecture architecture_;
  ImageFiles& files_;
  std::deque<Image> images_;
  std::vector<JitHint> jit_hints_;
  std::vector<Label> unwind_tables_;
  std::map<std::pair<std::string, const ByteSource*>, uint32_t> ids_;
};

}  // namespace xprof
