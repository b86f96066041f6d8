#include "drivers/files/file_keeper.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "drivers/files/elf_placement.h"
#include "target/elf/identity.h"

namespace xprof {
namespace {

MappedImage AsMappedImage(const std::shared_ptr<KeptFile>& file) { return {file, /*live=*/file.get()}; }

// libhugetlbfs maps a deleted file that holds the first segment alone.
bool IsFragmentOfElf(const ElfLayout& layout) {
  return layout.format.IsSupported() && layout.header.e_shnum != 0 && !HasSectionTable(layout);
}

KeptFile::Facts FactsOf(const ElfLayout& layout) {
  KeptFile::Facts facts{layout.build_id, /*loaded_bytes=*/0};
  for (const ElfSegment& segment : layout.segments) {
    if (segment.p_type != PT_LOAD) continue;
    facts.loaded_bytes = std::max<uint64_t>(facts.loaded_bytes, segment.p_offset + segment.p_filesz);
  }
  if (!layout.format.IsSupported()) facts.loaded_bytes = UINT64_MAX;  // Its segments have not been read.
  return facts;
}

template <typename Map>
void EraseExpired(Map& files) {
  auto entry = files.begin();
  while (entry != files.end()) {
    if (entry->second.expired()) {
      entry = files.erase(entry);
    } else {
      ++entry;
    }
  }
}

}  // namespace

// Every core may run a rank, and every rank an agent. Together they take about an eighth of the memory.
KeeperLimits KeeperLimits::For(uint64_t descriptor_limit, uint64_t memory_bytes, uint64_t cores) {
  constexpr uint64_t kFraction = 8;
  constexpr uint64_t kMostDescriptors = 256;
  constexpr uint64_t kFewestBytes = uint64_t{32} << 20;
  constexpr uint64_t kMostBytes = uint64_t{256} << 20;

  const uint64_t bytes_for_all_agents = memory_bytes / kFraction;
  const uint64_t bytes_for_one = std::max(bytes_for_all_agents / cores, kFewestBytes);
  KeeperLimits limits;
  limits.descriptors = std::min(descriptor_limit / kFraction + 1, kMostDescriptors);
  limits.copied_bytes = std::min({bytes_for_one, bytes_for_all_agents, kMostBytes});
  return limits;
}

KeeperLimits KeeperLimits::OfThisMachine() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  const auto pages = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES));
  const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const auto cores = static_cast<uint64_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  return For(descriptors.rlim_cur, pages * page_bytes, cores);
}

MappedImage FileKeeper::KeepMapped(TaskId task, const Mapping& mapping, const FileOrigin& origin) {
  MappedImage image = Keep(task, mapping.path, origin);
  if (!image.bytes) return image;
  const uint64_t loaded_bytes = static_cast<const KeptFile*>(image.live)->facts().loaded_bytes;
  return mapping.file_offset < loaded_bytes ? image : MappedImage::Lost(FileLoss::kNotElf);
}

MappedImage FileKeeper::KeepPart(TaskId task, const std::string& path, const FileOrigin& origin,
                                 uint64_t offset, uint64_t size) {
  const PartKey key(VersionOf(origin.status), offset);
  if (const std::shared_ptr<KeptFile> known = FindOrEnterPart(key, /*kept=*/nullptr)) {
    known->SetPaths(origin.paths);
    return AsMappedImage(known);
  }

  const OpenedFile opened = Open(origin);
  if (!opened.file) return MappedImage::Lost(opened.loss);
  const SliceSource bytes(*opened.file, offset, size);
  const ElfLayout layout = ReadElfLayout(bytes);
  const bool is_fragment = origin.IsDeleted() && IsFragmentOfElf(layout);
  if (layout.machine == EM_NONE || is_fragment) return MappedImage::Lost(FileLoss::kNotElf);

  FileCircumstances circumstances = surroundings_.Of(task, path, origin, opened.file->fd());
  circumstances.size = size;
  const KeepingPlan plan = PlanKeeping(circumstances);
  const auto kept = std::make_shared<KeptFile>(origin, offset, size, FactsOf(layout));
  if (plan.is_transient) kept->MarkTransient();
  if (plan.is_transient && !plan.copies) kept->MarkRefusedRoom();
  const bool is_copied = plan.copies && Copy(kept, bytes);

  struct stat after {};
  const bool is_unchanged = fstat(opened.file->fd(), &after) == 0 && origin.IsUnchangedIn(after);
  if (!is_unchanged) return MappedImage::Lost(FileLoss::kGone);

  const std::shared_ptr<KeptFile> first = FindOrEnterPart(key, kept);
  if (first == kept && !is_copied && plan.holds) Hold(kept, opened.file, circumstances.is_installed);
  return AsMappedImage(first);
}

MappedImage FileKeeper::KeepCopyOf(const ByteSource& bytes) {
  if (bytes.size() > spool_.capacity_bytes()) return MappedImage::Lost(FileLoss::kNoRoom);
  const std::string key = IdentityOf(bytes) + "-" + std::to_string(bytes.size());
  if (const std::shared_ptr<KeptFile> known = FindOrEnterFileless(key, /*kept=*/nullptr)) {
    return AsMappedImage(known);
  }

  const auto kept =
      std::make_shared<KeptFile>(FileOrigin(), /*offset=*/0, bytes.size(), FactsOf(ReadElfLayout(bytes)));
  if (!Copy(kept, bytes)) {
    return MappedImage::Lost(spool_.HasRoomFor(bytes.size()) ? FileLoss::kGone : FileLoss::kNoRoom);
  }
  return AsMappedImage(FindOrEnterFileless(key, kept));
}

OpenedFile FileKeeper::Open(const FileOrigin& origin) {
  OpenedFile opened = origin.Open();
  while (opened.loss == FileLoss::kNoDescriptors && CloseOldest()) opened = origin.Open();
  return opened;
}

void FileKeeper::ReleaseDeletedFiles() {
  std::vector<std::shared_ptr<KeptFile>> files;
  {
    const Lock lock(mutex_);
    for (const HeldFile& held : held_) files.push_back(held.file.lock());
  }

  for (const std::shared_ptr<KeptFile>& file : files) {
    const bool is_newly_deleted = file && file->CheckHeld() == KeptFile::HeldFileNews::kDeleted;
    if (is_newly_deleted && file->size() <= kLargestCopyBytes) Copy(file, *file);
  }

  const Lock lock(mutex_);
  held_.remove_if([](const HeldFile& held) {
    const std::shared_ptr<KeptFile> file = held.file.lock();
    return !file || !file->is_held();
  });
}

std::shared_ptr<KeptFile> FileKeeper::FindOrEnterPart(const PartKey& key,
                                                      const std::shared_ptr<KeptFile>& kept) {
  std::shared_ptr<KeptFile> earlier;
  const Lock lock(mutex_);
  earlier = parts_[key].lock();
  if (earlier && earlier->state().loss == FileLoss::kNone) return earlier;
  parts_[key] = kept;
  ForgetExpired();
  return kept;
}

std::shared_ptr<KeptFile> FileKeeper::FindOrEnterFileless(const std::string& key,
                                                          const std::shared_ptr<KeptFile>& kept) {
  std::shared_ptr<KeptFile> earlier;
  const Lock lock(mutex_);
  earlier = fileless_[key].lock();
  if (earlier && earlier->state().copied_bytes > 0) return earlier;
  fileless_[key] = kept;
  ForgetExpired();
  return kept;
}

// It goes through the maps seldom enough to cost a constant time for each entry.
void FileKeeper::ForgetExpired() {
  ++entered_since_forgetting_;
  if (entered_since_forgetting_ < (parts_.size() + fileless_.size()) / 2) return;
  entered_since_forgetting_ = 0;
  EraseExpired(parts_);
  EraseExpired(fileless_);
  copied_.remove_if([](const std::weak_ptr<KeptFile>& file) { return file.expired(); });
}

bool FileKeeper::Copy(const std::shared_ptr<KeptFile>& kept, const ByteSource& bytes) {
  MakeRoomFor(bytes.size());
  std::shared_ptr<const ByteSource> copy = spool_.Copy(bytes);
  if (!copy) {
    kept->MarkRefusedRoom();
    return false;
  }
  kept->SetCopy(std::move(copy));

  const Lock lock(mutex_);
  copied_.push_back(kept);
  return true;
}

void FileKeeper::MakeRoomFor(uint64_t bytes) {
  if (bytes > spool_.capacity_bytes()) return;
  while (!spool_.HasRoomFor(bytes)) {
    const std::shared_ptr<KeptFile> oldest = TakeOldestCopy();
    if (!oldest) return;
    oldest->DropCopy();
  }
}

std::shared_ptr<KeptFile> FileKeeper::TakeOldestCopy() {
  const Lock lock(mutex_);
  for (auto entry = copied_.begin(); entry != copied_.end(); ++entry) {
    std::shared_ptr<KeptFile> file = entry->lock();
    if (!file || file->is_awaited()) continue;
    copied_.erase(entry);
    return file;
  }
  return nullptr;
}

void FileKeeper::Hold(const std::shared_ptr<KeptFile>& kept, std::shared_ptr<FileSource> file,
                      bool is_installed) {
  kept->Hold(std::move(file));
  {
    const Lock lock(mutex_);
    held_.push_back({kept, is_installed});
    if (held_.size() <= limits_.descriptors) return;
  }
  CloseOldest();
}

// The system's files go first, since they are the likeliest to stay at their paths.
bool FileKeeper::CloseOldest() {
  HeldFile closed{};
  {
    const Lock lock(mutex_);
    held_.remove_if([](const HeldFile& held) { return held.file.expired(); });
    if (held_.empty()) return false;
    auto oldest =
        std::find_if(held_.begin(), held_.end(), [](const HeldFile& held) { return held.is_installed; });
    if (oldest == held_.end()) oldest = held_.begin();
    closed = *oldest;
    held_.erase(oldest);
  }

  if (const std::shared_ptr<KeptFile> file = closed.file.lock()) {
    // Without a descriptor its deletion goes unnoticed, so the host must not count on its path.
    if (!closed.is_installed) file->MarkTransient();
    file->Close();
  }
  return true;
}

}  // namespace xprof
