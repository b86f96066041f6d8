#include "target/record/image_table.h"

#include <algorithm>

#include "target/base/text.h"

namespace xprof {
namespace {

LiveFile::State StateOf(const Image& image) {
  return image.source.live != nullptr ? image.source.live->state() : LiveFile::State();
}

uint64_t ModuleBytesOf(const Image& image) { return image.module ? image.module->MemoryBytes() : 0; }

}  // namespace

ImageTable::ImageTable(Architecture architecture, ImageFiles& files, StreamWriter& writer,
                       const IdleImageLimits& limits)
    : architecture_(architecture), files_(files), writer_(writer), limits_(limits) {
  Intern(ImageKind::kUnmapped, "[Unknown]", nullptr, 0);
  Intern(ImageKind::kKernel, "vmlinux", nullptr, 0);
}

CodeRegion ImageTable::RegionFor(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  CodeRegion region{mapping.start, mapping.end};
  if (mapping.path == "[vdso]") {
    const bool is_64_bit = mapping.end > UINT32_MAX;  // A 32-bit process has another vDSO than ours.
    region.image = Intern(ImageKind::kVdso, mapping.path, is_64_bit ? files_.Vdso() : nullptr, time_ns);
    return region;
  }
  if (IsAnonymousPath(mapping.path)) {
    region.image = Intern(ImageKind::kAnonymous, "anonymous " + std::to_string(task.pid), nullptr, time_ns);
    images_[region.image]->record.path = "[Dynamic code]";
    images_[region.image]->record.pid = task.pid;
    if (mapping.path != "[vsyscall]" &&
        (jit_hints_.empty() || jit_hints_.back().pid != task.pid || !jit_hints_.back().dump_path.empty()))
      jit_hints_.push_back({task.pid, ""});
    region.start_offset = mapping.start;
    region.is_anonymous = true;
    return region;
  }
  // A runtime maps its dump as code for this very purpose.
  if (IsJitDump(mapping.path)) jit_hints_.push_back({task.pid, mapping.path});
  Mapping named = mapping;
  named.path = WithoutDeletedMark(mapping.path);
  return RegionFor(time_ns, named, files_.OpenAsOf(time_ns, task, named));
}

CodeRegion ImageTable::RegionFor(uint64_t time_ns, const Mapping& mapping, MappedImage source) {
  ImageKey key(mapping.path, source.bytes.get());
  if (source.loss != FileLoss::kNone)
    key.first += '\0' + std::to_string(mapping.inode) + ExplainLoss(source.loss);
  Image& image = Intern(ImageKind::kFile, key, std::move(source), time_ns);
  image.record.path = mapping.path;
  image.inode = mapping.inode;
  return {mapping.start, mapping.end, mapping.file_offset, image.record.id};
}

UnwindModule* ImageTable::ModuleOf(uint32_t id) {
  Image& image = *images_[id];
  image.used_sweep = sweep_;
  if (image.module || !image.source.bytes) return image.module.get();
  image.module = std::make_unique<UnwindModule>(architecture_, image.source.bytes);
  for (const Label& table : unwind_tables_) {
    if (table.key == image.module->layout().build_id) image.module->AddDebugFrame(table.value);
  }
  const FileLoss loss = StateOf(image).loss;
  if (loss == FileLoss::kNone) return image.module.get();
  image.module.reset();
  Lose(image, loss);
  return nullptr;
}

uint32_t ImageTable::InternNamed(const std::string& module, const std::string& function) {
  const uint32_t id = Intern(ImageKind::kNamed, module + '\0' + function, nullptr, 0);
  images_[id]->record.path = module;
  images_[id]->record.function = function;
  return id;
}

uint32_t ImageTable::Intern(ImageKind kind, const std::string& path, std::shared_ptr<const ByteSource> bytes,
                            uint64_t time_ns) {
  const ImageKey key(path, bytes.get());
  return Intern(kind, key, {std::move(bytes)}, time_ns).record.id;
}

Image& ImageTable::Intern(ImageKind kind, const ImageKey& key, MappedImage source, uint64_t time_ns) {
  const auto entry = ids_.emplace(key, static_cast<uint32_t>(images_.size()));
  const uint32_t id = entry.first->second;
  if (entry.second) {
    auto image = std::make_unique<Image>();
    image->key = key;
    image->record = {id, kind, key.first, "", source.bytes ? source.bytes->size() : 0, time_ns, 0};
    if (source.live != nullptr) image->record.identity = source.live->build_id();
    image->record.problem = source.is_rebuilt
                                ? "no file of it was within reach, and memory holds only the exported names"
                                : ExplainLoss(source.loss);
    image->source = std::move(source);
    images_.push_back(std::move(image));
    if (kind == ImageKind::kFile || kind == ImageKind::kAnonymous) swept_.push_back(id);
  }
  images_[id]->mapped_sweep = sweep_;
  return *images_[id];
}

void ImageTable::Announce(uint32_t id) {
  Image& image = *images_[id];
  if (image.announced_epoch == writer_.epoch()) return;
  if (image.announced_epoch == 0) {
    Identify(image);
    Offer(image);
  }
  image.announced_epoch = writer_.epoch();
  writer_.Write(image.record);
}

void ImageTable::Identify(Image& image) {
  ImageRecord& record = image.record;
  if (record.id == kKernelImage) record.identity = files_.KernelIdentity();
  if (!record.identity.empty()) return;
  if (!image.source.bytes) {
    if (record.kind == ImageKind::kFile) record.identity = files_.IdentityOfMissing(record.path);
    return;
  }
  record.identity = IdentityOf(*image.source.bytes);
  const FileLoss loss = StateOf(image).loss;
  if (loss == FileLoss::kNone) return;
  record.identity.clear();  // It is the hash of whatever could still be read.
  Lose(image, loss);
}

void ImageTable::Offer(Image& image) {
  if (image.source.live == nullptr) return;
  const LiveFile::State state = image.source.live->state();
  image.record.is_transient = state.is_transient;
  ++image.unanswered_offers;
  image.source.live->SetAwaited(true);
  unsent_bytes_ += state.copied_bytes;
}

bool ImageTable::TakeUrgency() {
  constexpr uint64_t kUrgentBytes = 1 << 20;
  if (unsent_bytes_ < kUrgentBytes) return false;
  unsent_bytes_ = 0;
  return true;
}

void ImageTable::OnDeclined(uint32_t id) {
  if (Find(id) == nullptr || images_[id]->unanswered_offers == 0) return;
  Image& image = *images_[id];
  if (--image.unanswered_offers > 0) return;
  image.source.live->SetAwaited(false);
  image.samples_at_risk = 0;
}

void ImageTable::OnSent(uint32_t id) {
  if (Find(id) == nullptr) return;
  const FileLoss loss = StateOf(*images_[id]).loss;
  if (loss != FileLoss::kNone) return Lose(*images_[id], loss);
  OnDeclined(id);
}

void ImageTable::CountSample(uint32_t id) {
  Image& image = *images_[id];
  if (image.IsUnreadable() || image.unanswered_offers > 0) ++image.samples_at_risk;
}

void ImageTable::NoticeChanges(Image& image) {
  const LiveFile::State state = StateOf(image);
  if (state.loss != FileLoss::kNone && !image.module) return Lose(image, state.loss);
  if (!state.is_transient || image.record.is_transient || image.announced_epoch == 0) return;
  Offer(image);
  writer_.Write(image.record);
}

void ImageTable::Lose(Image& image, FileLoss loss) {
  ids_.erase(std::exchange(image.key, {}));
  image.source = {nullptr, nullptr, loss};
  image.record.problem = ExplainLoss(loss);
  image.unanswered_offers = 0;
}

std::vector<NoteRecord> ImageTable::NotesOnLosses(uint64_t all_samples) const {
  FileLosses losses = retired_losses_;
  for (const uint32_t id : swept_) {
    const Image& image = *images_[id];
    losses.Add(image.source.loss, image.record.path, image.samples_at_risk);
  }
  return losses.Notes(all_samples);
}

void ImageTable::Sweep(const std::function<void(const Marker&)>& mark_mapped) {
  ++sweep_;
  mark_mapped([this](uint32_t id) {
    if (images_[id]) images_[id]->mapped_sweep = sweep_;
  });
  files_.Tidy();
  std::vector<Image*> mapped;
  std::vector<Image*> idle;
  std::vector<uint32_t> candidates = std::exchange(swept_, {});
  for (const uint32_t id : candidates) {
    Image& image = *images_[id];
    NoticeChanges(image);
    if (image.mapped_sweep == sweep_) {
      mapped.push_back(&image);
      continue;
    }
    const LiveFile::State state = StateOf(image);
    if (state.crowds_disk && image.unanswered_offers > 0) Lose(image, FileLoss::kNoRoom);
    const bool is_of_no_use = !image.source.bytes || state.holds_deleted_file;
    if (is_of_no_use && image.unanswered_offers == 0) {
      Retire(image);
    } else {
      idle.push_back(&image);
    }
  }
  for (const Image* image : mapped) swept_.push_back(image->record.id);
  DropUnusedModules(std::move(mapped));
  RetireBeyondLimits(std::move(idle));
}

void ImageTable::RetireBeyondLimits(std::vector<Image*> idle) {
  // A test suite runs one large program again and again, with small tools in between.
  constexpr size_t kTransientAlwaysKept = 2;
  std::sort(idle.begin(), idle.end(),
            [](const Image* a, const Image* b) { return a->mapped_sweep > b->mapped_sweep; });
  size_t count = 0;
  size_t transient_count = 0;
  uint64_t transient_bytes = 0;
  uint64_t settled_bytes = 0;
  for (Image* image : idle) {
    const LiveFile::State state = StateOf(*image);
    bool is_kept = ++count <= limits_.count;
    if (state.is_transient) {
      transient_bytes += state.copied_bytes + ModuleBytesOf(*image);
      const bool is_latest = ++transient_count <= kTransientAlwaysKept;
      is_kept = is_kept && (is_latest || transient_bytes <= limits_.transient_bytes);
    } else {
      // Its descriptor stays, to notice if the app deletes a file that the host counts on.
      settled_bytes += ModuleBytesOf(*image);
      if (settled_bytes > limits_.settled_bytes) image->module.reset();
    }
    if (!is_kept && image->unanswered_offers == 0) {
      Retire(*image);
      continue;
    }
    if (!is_kept) image->module.reset();
    swept_.push_back(image->record.id);
  }
}

// The kernel does not tell of unmapping, so a process that loads one plugin after another seems to map them
// all. What stacks still run through stays, however large.
void ImageTable::DropUnusedModules(std::vector<Image*> mapped) {
  constexpr uint64_t kRecentSweeps = 20;
  const auto is_recent = [this](const Image* image) {
    return !image->module || sweep_ - image->used_sweep <= kRecentSweeps;
  };
  mapped.erase(std::remove_if(mapped.begin(), mapped.end(), is_recent), mapped.end());
  std::sort(mapped.begin(), mapped.end(),
            [](const Image* a, const Image* b) { return a->used_sweep > b->used_sweep; });
  uint64_t bytes = 0;
  for (Image* image : mapped) {
    bytes += ModuleBytesOf(*image);
    if (bytes > limits_.settled_bytes) image->module.reset();
  }
}

void ImageTable::Retire(Image& image) {
  retired_losses_.Add(image.source.loss, image.record.path, image.samples_at_risk);
  ids_.erase(image.key);
  if (!image.is_named_elsewhere) return images_[image.record.id].reset();
  image.module.reset();
  image.source = {};
}

}  // namespace xprof
