#include "target/record/unwind_workspace.h"

#include <algorithm>
#include <utility>

#include "target/record/image_eviction.h"

namespace xprof {
namespace {

// Whether the image still has the unwind data that the workspace's module was made from.
bool HasSameUnwindData(const Image* image, const KnownImage& known) {
  return image != nullptr && image->unwind_data == known.data;
}

void ReportUse(KnownImage& known, Image& image, uint64_t sweep) {
  if (!known.was_used) return;
  known.was_used = false;
  image.used_sweep = sweep;
  if (!known.module) return;

  image.cache_bytes -= known.reported_cache_bytes;
  known.reported_cache_bytes = known.module->CacheBytes();
  image.cache_bytes += known.reported_cache_bytes;
}

}  // namespace

KnownImage& UnwindWorkspace::Add(const Image& image) {
  const uint32_t id = image.record.id;
  if (id >= by_id_.size()) by_id_.resize(id + 1);
  by_id_[id] = std::make_unique<KnownImage>();
  by_id_[id]->is_unreadable = image.IsUnreadable();
  ids_.push_back(id);
  return *by_id_[id];
}

void UnwindWorkspace::Synchronize(ImageTable& images, Released& released) {
  for (const uint32_t id : ids_) {
    KnownImage& known = *by_id_[id];
    Image* image = images.Find(id);
    if (HasSameUnwindData(image, known)) {
      known.is_unreadable = image->IsUnreadable();
      ReportUse(known, *image, images.sweep());
    } else {
      released.push_back(std::move(by_id_[id]));
    }
  }

  const auto is_forgotten = [this](uint32_t id) { return by_id_[id] == nullptr; };
  ids_.erase(std::remove_if(ids_.begin(), ids_.end(), is_forgotten), ids_.end());
  revision_ = images.revision();
}

void UnwindWorkspace::WithdrawCacheBytes(ImageTable& images) const {
  for (const uint32_t id : ids_) {
    const KnownImage& known = *by_id_[id];
    Image* image = images.Find(id);
    if (HasSameUnwindData(image, known)) image->cache_bytes -= known.reported_cache_bytes;
  }
}

UnwindWorkspace& WorkspacePool::Borrow(Released& released) {
  if (idle_.empty()) {
    all_.push_back(std::make_shared<UnwindWorkspace>());
    idle_.reserve(all_.size());
    idle_.push_back(all_.back().get());
  }
  UnwindWorkspace& workspace = *idle_.back();
  if (!workspace.IsSynchronizedWith(images_)) workspace.Synchronize(images_, released);
  idle_.pop_back();
  return workspace;
}

void WorkspacePool::Return(UnwindWorkspace& workspace, Released& released) {
  workspace.held_code.clear();
  workspace.used_sweep = images_.sweep();
  idle_.push_back(&workspace);
  if (!workspace.IsSynchronizedWith(images_)) workspace.Synchronize(images_, released);
}

std::vector<const ProcessCode*> WorkspacePool::HeldCode() const {
  std::vector<const ProcessCode*> held;
  for (const auto& workspace : all_) {
    for (const auto& code : workspace->held_code) held.push_back(code.get());
  }
  return held;
}

void WorkspacePool::SynchronizeIdle(Released& released) {
  for (UnwindWorkspace* workspace : idle_) workspace->Synchronize(images_, released);
}

void WorkspacePool::DropUnused(Released& released) {
  while (idle_.size() > 1 && images_.sweep() - idle_.front()->used_sweep > kRecentSweeps) {
    const auto is_oldest = [this](const std::shared_ptr<UnwindWorkspace>& workspace) {
      return workspace.get() == idle_.front();
    };
    const auto oldest = std::find_if(all_.begin(), all_.end(), is_oldest);
    (*oldest)->WithdrawCacheBytes(images_);
    released.push_back(*oldest);
    all_.erase(oldest);
    idle_.erase(idle_.begin());
  }
}

}  // namespace xprof
