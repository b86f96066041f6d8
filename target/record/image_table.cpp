#include "target/record/image_table.h"

#include <utility>

#include "target/record/image_eviction.h"
#include "target/record/image_pulls.h"
#include "target/record/mapping_paths.h"

namespace xprof {
namespace {

constexpr const char* kDynamicCodePath = "[Dynamic code]";
// For the images that stand for no mapping.
constexpr uint64_t kNeverLoadedNs = 0;

CodeRegion RegionOf(const Mapping& mapping, uint64_t start_offset, const Image& image) {
  CodeRegion region;
  region.start = mapping.start;
  region.end = mapping.end;
  region.start_offset = start_offset;
  region.image = image.record.id;
  return region;
}

std::unique_ptr<Image> MakeImage(ImageKind kind, const MappedImage& source) {
  auto image = std::make_unique<Image>();
  image->source = source;

  ImageRecord& record = image->record;
  record.kind = kind;
  if (source.bytes) record.size = source.bytes->size();
  if (source.live != nullptr) record.identity = source.live->build_id();
  record.problem = source.is_rebuilt
                       ? "no file of it was within reach, and memory holds only the exported names"
                       : ExplainLoss(source.loss);

  const bool can_be_identified = source.bytes || kind == ImageKind::kFile || kind == ImageKind::kKernel;
  image->has_identity = !record.identity.empty() || !can_be_identified;
  return image;
}

}  // namespace

ImageTable::ImageTable(StreamWriter& writer, const IdleImageLimits& limits)
    : writer_(writer), limits_(limits) {
  const Image& unmapped = Intern(ImageKind::kUnmapped, "[Unknown]", MappedImage(), kNeverLoadedNs);
  const Image& kernel = Intern(ImageKind::kKernel, "vmlinux", MappedImage(), kNeverLoadedNs);
  XPROF_CHECK(unmapped.record.id == kUnmappedImage && kernel.record.id == kKernelImage);
}

CodeRegion ImageTable::AddMapping(uint64_t time_ns, uint32_t pid, const Mapping& mapping,
                                  const MappedImage& source) {
  if (IsVdsoPath(mapping.path)) {
    return RegionOf(mapping, /*start_offset=*/0, Intern(ImageKind::kVdso, mapping.path, source, time_ns));
  }

  if (mapping.path == kVsyscallPath && source.bytes) {
    return RegionOf(mapping, kVsyscallFileOffset, Intern(ImageKind::kVdso, mapping.path, source, time_ns));
  }

  if (IsAnonymousPath(mapping.path)) {
    // All anonymous code of a process is one image, whose frames hold run-time addresses.
    Image& image = Intern(ImageKind::kAnonymous, "anonymous " + std::to_string(pid), MappedImage(), time_ns);
    image.record.path = kDynamicCodePath;
    image.record.pid = pid;
    CodeRegion region = RegionOf(mapping, /*start_offset=*/mapping.start, image);
    region.is_anonymous = true;
    return region;
  }

  Mapping named = mapping;
  named.path = WithoutDeletedMark(mapping.path);
  return AddFile(time_ns, named, source);
}

CodeRegion ImageTable::AddFile(uint64_t time_ns, const Mapping& mapping, const MappedImage& source) {
  // Files that could not be opened have no bytes to tell them apart.
  std::string name = mapping.path;
  if (source.loss != FileLoss::kNone) name += '\0' + std::to_string(mapping.inode) + ExplainLoss(source.loss);

  Image& image = Intern(ImageKind::kFile, name, source, time_ns);
  image.record.path = mapping.path;
  image.inode = mapping.inode;
  return RegionOf(mapping, mapping.file_offset, image);
}

uint32_t ImageTable::AddGeneratedObject(uint64_t time_ns, std::shared_ptr<const ByteSource> object) {
  return Intern(ImageKind::kJit, kDynamicCodePath, MappedImage{std::move(object)}, time_ns).record.id;
}

uint32_t ImageTable::AddDeviceModule(uint64_t time_ns, std::shared_ptr<const ByteSource> module) {
  return Intern(ImageKind::kDeviceModule, kDeviceModuleName, MappedImage{std::move(module)}, time_ns)
      .record.id;
}

uint32_t ImageTable::AddNamed(const std::string& module, const std::string& function) {
  Image& image = Intern(ImageKind::kNamed, module + '\0' + function, MappedImage(), kNeverLoadedNs);
  image.record.path = module;
  image.record.function = function;
  return image.record.id;
}

Image& ImageTable::Get(uint32_t id) const {
  Image* image = Find(id);
  XPROF_CHECK(image != nullptr);
  return *image;
}

Image& ImageTable::Intern(ImageKind kind, const std::string& name, const MappedImage& source,
                          uint64_t time_ns) {
  const ImageKey key(name, source.bytes.get());
  const auto entry = ids_.emplace(key, static_cast<uint32_t>(images_.size()));
  const uint32_t id = entry.first->second;
  const bool is_new = entry.second;
  if (is_new) {
    std::unique_ptr<Image> image = MakeImage(kind, source);
    image->key = key;
    image->record.id = id;
    image->record.path = name;
    image->record.load_ns = time_ns;
    images_.push_back(std::move(image));
    if (kind == ImageKind::kFile || kind == ImageKind::kAnonymous) retirable_.push_back(id);
  }
  MarkMapped(id);
  return Get(id);
}

bool ImageTable::Declare(uint32_t id) {
  Image& image = Get(id);
  if (!image.has_identity) return false;
  if (image.written_epoch == kNoEpoch) Offer(image);
  writer_.WriteOncePerEpoch(image.record, image.written_epoch);
  return true;
}

void ImageTable::Offer(Image& image) {
  if (image.source.live == nullptr) return;
  const LiveFile::State state = image.source.live->state();
  image.record.is_transient = state.is_transient;
  ++image.unanswered_offers;
  image.source.live->SetAwaited(true);
  unsent_bytes_ += state.copied_bytes;
}

void ImageTable::OnDeclined(uint32_t id) {
  Image* image = Find(id);
  if (image == nullptr || !image->IsAwaitedByHost()) return;
  --image->unanswered_offers;
  if (image->IsAwaitedByHost()) return;
  image->source.live->SetAwaited(false);
  image->samples_at_risk = 0;
}

void ImageTable::OnSent(uint32_t id) {
  Image* image = Find(id);
  if (image == nullptr) return;
  const FileLoss loss = image->source.LiveState().loss;
  if (loss == FileLoss::kNone) {
    OnDeclined(id);  // Either way the host needs nothing more.
  } else {
    Lose(*image, loss);
  }
}

bool ImageTable::TakeUrgency() {
  // Until the host answers, such copies take room that the next binary may need.
  constexpr uint64_t kUrgentBytes = 1 << 20;
  if (unsent_bytes_ < kUrgentBytes) return false;
  unsent_bytes_ = 0;
  return true;
}

void ImageTable::Lose(Image& image, FileLoss loss) {
  // A later mapping of the file makes a new image, which may have better luck.
  ids_.erase(image.key);
  image.key = {};

  released_.push_back(image.source.bytes);
  image.source = MappedImage::Lost(loss);
  image.record.problem = ExplainLoss(loss);
  image.unanswered_offers = 0;
  ++revision_;
}

void ImageTable::CountSample(uint32_t id) {
  Image& image = Get(id);
  if (image.IsUnreadable() || image.IsAwaitedByHost()) ++image.samples_at_risk;
}

std::vector<NoteRecord> ImageTable::NotesOnLosses(uint64_t all_samples) const {
  FileLosses losses = retired_losses_;
  for (const uint32_t id : retirable_) {
    const Image& image = Get(id);
    losses.Add(image.source.loss, image.record.path, image.samples_at_risk);
  }
  return losses.Notes(all_samples);
}

void ImageTable::MarkMapped(uint32_t id) {
  if (Image* image = Find(id)) image->mapped_sweep = sweep_;
}

Released ImageTable::EndSweep() {
  std::vector<Image*> mapped;
  std::vector<Image*> idle;
  for (const uint32_t id : retirable_) {
    Image& image = Get(id);
    NoticeChanges(image);
    if (image.mapped_sweep == sweep_) {
      mapped.push_back(&image);
      continue;
    }

    // The app's need for disk space comes before the host's for the file.
    const LiveFile::State state = image.source.LiveState();
    if (state.crowds_disk && image.IsAwaitedByHost()) Lose(image, FileLoss::kNoRoom);
    const bool cannot_run_again = !image.source.bytes || state.holds_deleted_file;
    if (cannot_run_again && !image.IsAwaitedByHost()) {
      Retire(image);
    } else {
      idle.push_back(&image);
    }
  }

  EvictUnusedUnwindData(mapped, sweep_, limits_.lasting_bytes, released_);
  for (Image* image : EvictIdleImages(idle, limits_, released_)) Retire(*image);

  retirable_.clear();
  for (const Image* image : mapped) retirable_.push_back(image->record.id);
  for (const Image* image : idle) retirable_.push_back(image->record.id);
  ++revision_;
  return std::exchange(released_, {});
}

void ImageTable::NoticeChanges(Image& image) {
  const LiveFile::State state = image.source.LiveState();
  if (state.loss != FileLoss::kNone && !image.unwind_data) {
    Lose(image, state.loss);
    return;
  }

  // The host may have declined the file because it counted on the path.
  const bool has_become_transient = state.is_transient && !image.record.is_transient;
  if (has_become_transient && image.written_epoch != kNoEpoch) {
    Offer(image);
    writer_.Write(image.record);
  }
}

void ImageTable::Retire(Image& image) {
  retired_losses_.Add(image.source.loss, image.record.path, image.samples_at_risk);
  ids_.erase(image.key);
  image.DropUnwindData(released_);
  released_.push_back(image.source.bytes);
  image.source = {};
  if (!image.keeps_record) images_[image.record.id].reset();
}

}  // namespace xprof
