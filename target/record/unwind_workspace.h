// What a thread needs to unwind without a lock: caches of its own, and a hold on the code that it looks at.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "target/record/image_table.h"
#include "target/record/process_code.h"
#include "target/record/stack_source.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

// A workspace's own copy of what it needs to know of an image.
struct KnownImage {
  bool is_unreadable = false;
  bool has_asked_for_data = false;
  // Both are null if the image has no unwind data. All workspaces share the data, and each has its own
  // module, which caches the rules.
  std::shared_ptr<const UnwindData> data;
  std::unique_ptr<UnwindModule> module;

  // For the next synchronization.
  bool was_used = false;
  size_t reported_cache_bytes = 0;
};

// It belongs to the thread that has borrowed it from the pool. While nobody has, the recorder's lock guards
// it. The methods that take an image or the table need that lock in either case.
class UnwindWorkspace {
 public:
  // Null if this workspace has not met the image.
  KnownImage* Find(uint32_t id) const { return id < by_id_.size() ? by_id_[id].get() : nullptr; }
  KnownImage& Add(const Image& image);

  // Tells the table which images were used and how large their caches are, and forgets what the table has let
  // go. It invalidates modules, so it must not happen in the middle of a stack.
  void Synchronize(ImageTable& images, Released& released);
  bool IsSynchronizedWith(const ImageTable& images) const { return revision_ == images.revision(); }
  // Before the workspace is destroyed.
  void WithdrawCacheBytes(ImageTable& images) const;

  CallStack stack;  // Kept here so that its memory serves the next sample too.
  // No sweep retires an image that one of these maps. It changes only under the lock.
  std::vector<std::shared_ptr<const ProcessCode>> held_code;
  uint64_t used_sweep = 0;

 private:
  std::vector<std::unique_ptr<KnownImage>> by_id_;
  std::vector<uint32_t> ids_;  // Where `by_id_` is not null.
  uint64_t revision_ = 0;
};

// There are only as many workspaces as threads have lately unwound at the same moment. That is mostly one,
// however many threads take turns. It is guarded by the recorder's lock.
class WorkspacePool {
 public:
  explicit WorkspacePool(ImageTable& images) : images_(images) {}

  UnwindWorkspace& Borrow(Released& released);
  void Return(UnwindWorkspace& workspace, Released& released);

  // What the borrowed workspaces hold.
  std::vector<const ProcessCode*> HeldCode() const;
  // Before a sweep, so that it knows what is in use, and after it, so that the memory is freed. The borrowed
  // workspaces catch up when they are returned.
  void SynchronizeIdle(Released& released);
  // Keeps one workspace, and those that were used lately.
  void DropUnused(Released& released);

 private:
  ImageTable& images_;
  std::vector<std::shared_ptr<UnwindWorkspace>> all_;
  std::vector<UnwindWorkspace*> idle_;  // The one that was used last is at the back, and is lent next.
};

}  // namespace xprof
