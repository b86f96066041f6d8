// The binaries and other bodies of code that processes have mapped. One that none maps any more is kept only
// while the host awaits it, or while it is among the few that ran last. Ids are never reused.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "target/record/file_losses.h"
#include "target/record/image_files.h"
#include "target/record/image_pulls.h"
#include "target/record/jit_sink.h"
#include "target/record/mapping_paths.h"
#include "target/record/stream_writer.h"
#include "target/unwind/code_map.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

// Images are the same when their names and their sources are.
using ImageKey = std::pair<std::string, const ByteSource*>;

struct Image {
  ImageKey key;
  ImageRecord record;
  MappedImage source;
  uint64_t inode = 0;
  std::unique_ptr<UnwindModule> module;
  uint32_t announced_epoch = 0;
  // The host answers an image's first record, and the one that makes it transient.
  uint32_t unanswered_offers = 0;
  bool is_named_elsewhere = false;  // Frames outside the address spaces hold its id.
  // The last sweeps at which a process mapped it, and before which a stack ran through it.
  uint64_t mapped_sweep = 0;
  uint64_t used_sweep = 0;
  uint64_t samples_at_risk = 0;  // They are lost if the image proves unreadable.

  bool IsUnreadable() const { return source.loss != FileLoss::kNone; }
};

// For the copies and the unwind data of images that no process maps, and that may run again.
struct IdleImageLimits {
  size_t count = 1024;
  uint64_t transient_bytes = uint64_t{8} << 20;
  uint64_t settled_bytes = uint64_t{24} << 20;
};

class ImageTable {
 public:
  ImageTable(Architecture architecture, ImageFiles& files, StreamWriter& writer,
             const IdleImageLimits& limits = {});

  // Opens the file at once, since it may be replaced or deleted later.
  CodeRegion RegionFor(uint64_t time_ns, TaskId task, const Mapping& mapping);
  CodeRegion RegionFor(uint64_t time_ns, const Mapping& mapping, MappedImage source);
  std::vector<JitHint> TakeJitHints() { return std::exchange(jit_hints_, {}); }
  void AddUnwindTables(const std::vector<Label>& tables) { unwind_tables_ = tables; }
  // Reads the unwind data on first use. The module lasts until the next sweep.
  UnwindModule* ModuleOf(uint32_t id);
  // Null for an image that has been let go.
  const Image* Find(uint32_t id) const { return id < images_.size() ? images_[id].get() : nullptr; }

  uint32_t Intern(ImageKind kind, const std::string& path, std::shared_ptr<const ByteSource> bytes,
                  uint64_t time_ns);
  uint32_t InternNamed(const std::string& module, const std::string& function);

  // Writes the image's record if this epoch lacks it.
  void Announce(uint32_t id);
  // The host does not need the image, or has been sent what could be read of it.
  void OnDeclined(uint32_t id);
  void OnSent(uint32_t id);
  // Whether large copies wait for records that the host has not been sent yet. Asking clears it.
  bool TakeUrgency();

  void KeepRecord(uint32_t id) { images_[id]->is_named_elsewhere = true; }
  void CountSample(uint32_t id);
  std::vector<NoteRecord> NotesOnLosses(uint64_t all_samples) const;

  size_t swept_count() const { return swept_.size(); }
  using Marker = std::function<void(uint32_t id)>;
  // Lets go of what is no longer needed. `mark_mapped` must name every image that a running process maps.
  void Sweep(const std::function<void(const Marker&)>& mark_mapped);

 private:
  Image& Intern(ImageKind kind, const ImageKey& key, MappedImage source, uint64_t time_ns);
  void Identify(Image& image);
  void Offer(Image& image);
  void NoticeChanges(Image& image);
  void Lose(Image& image, FileLoss loss);
  void Retire(Image& image);
  void RetireBeyondLimits(std::vector<Image*> idle);
  void DropUnusedModules(std::vector<Image*> mapped);

  Architecture architecture_;
  ImageFiles& files_;
  StreamWriter& writer_;
  const IdleImageLimits limits_;
  std::vector<std::unique_ptr<Image>> images_;  // By id.
  std::map<ImageKey, uint32_t> ids_;
  std::vector<uint32_t> swept_;  // The files and anonymous images that have not been retired.
  uint64_t sweep_ = 1;
  uint64_t unsent_bytes_ = 0;
  std::vector<JitHint> jit_hints_;
  std::vector<Label> unwind_tables_;
  FileLosses retired_losses_;
};

}  // namespace xprof
