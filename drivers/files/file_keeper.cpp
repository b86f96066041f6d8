#include "drivers/files/file_keeper.h"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "drivers/files/elf_placement.h"

namespace xprof {
namespace {

MappedImage AsMappedImage(const std::shared_ptr<KeptFile>& file) { return {file, file.get()}; }

MappedImage LostImage(FileLoss loss) { return {nullptr, nullptr, loss}; }

std::shared_ptr<KeptFile> IfReadable(const std::weak_ptr<KeptFile>& known) {
  auto file = known.lock();
  return file && file->state().loss == FileLoss::kNone ? file : nullptr;
}

// libhugetlbfs maps a deleted file that holds the first segment alone.
bool IsFragmentOfElf(const ByteSource& bytes, const ElfLayout& layout) {
  Elf64_Ehdr header{};
  return layout.is_64_bit && bytes.ReadAt(0, &header, sizeof header) && header.e_shnum != 0 &&
         !HasSectionTable(layout);
}

KeptFile::Facts FactsOf(const ElfLayout& layout) {
  KeptFile::Facts facts{layout.build_id, 0};
  for (const Elf64_Phdr& segment : layout.segments) {
    if (segment.p_type != PT_LOAD) continue;
    facts.loaded_bytes = std::max(facts.loaded_bytes, segment.p_offset + segment.p_filesz);
  }
  if (!layout.is_64_bit) facts.loaded_bytes = UINT64_MAX;  // Its segments are not read.
  return facts;
}

template <typename Map>
void EraseExpired(Map& files) {
  for (auto entry = files.begin(); entry != files.end();)
    entry = entry->second.expired() ? files.erase(entry) : std::next(entry);
}

}  // namespace

// Every core may run a rank, and every rank an agent; together they take an eighth of the memory at most.
KeeperLimits KeeperLimits::OfThisMachine() {
  constexpr uint64_t kFraction = 8;
  constexpr uint64_t kMostDescriptors = 256;
  constexpr uint64_t kFewestBytes = uint64_t{32} << 20;
  constexpr uint64_t kMostBytes = uint64_t{256} << 20;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  const auto share = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / kFraction;
  const auto cores = static_cast<uint64_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  KeeperLimits limits;
  limits.descriptors = std::min<uint64_t>(descriptors.rlim_cur / kFraction + 1, kMostDescriptors);
  limits.copied_bytes = std::min({std::max(share / cores, kFewestBytes), share, kMostBytes});
  return limits;
}

MappedImage FileKeeper::KeepMapped(TaskId task, const Mapping& mapping, const FileOrigin& origin) {
  MappedImage image = Keep(task, mapping.path, origin);
  if (!image.bytes) return image;
  const uint64_t loaded_bytes = static_cast<const KeptFile*>(image.live)->facts().loaded_bytes;
  return mapping.file_offset < loaded_bytes ? image : LostImage(FileLoss::kNotElf);
}

MappedImage FileKeeper::KeepPart(TaskId task, const std::string& path, const FileOrigin& origin,
                                 uint64_t offset, uint64_t size) {
  const auto key = std::make_pair(VersionOf(origin.status), offset);
  const auto known = files_.find(key);
  if (const auto kept = known != files_.end() ? IfReadable(known->second) : nullptr) {
    kept->SetPaths(origin.paths);
    return AsMappedImage(kept);
  }
  const std::shared_ptr<FileSource> file = Open(origin);
  if (!file) return LostImage(LossOfErrno(errno));
  const SliceSource bytes(*file, offset, size);
  const ElfLayout layout = ReadElfLayout(bytes);
  if (layout.machine == EM_NONE || (origin.IsDeleted() && IsFragmentOfElf(bytes, layout)))
    return LostImage(FileLoss::kNotElf);

  FileCircumstances circumstances = surroundings_.Of(task, path, origin, file->fd());
  circumstances.size = size;
  const KeepingPlan plan = PlanKeeping(circumstances);
  const auto kept = std::make_shared<KeptFile>(origin, offset, size, FactsOf(layout));
  if (plan.is_transient) kept->MarkTransient();
  if (plan.is_transient && !plan.copies) kept->MarkRefusedRoom();
  const bool is_copied = plan.copies && Copy(kept, bytes);
  struct stat after {};
  if (fstat(file->fd(), &after) != 0 || !origin.IsUnchangedIn(after)) return LostImage(FileLoss::kGone);
  if (!is_copied && plan.holds) {
    kept->Hold(file);
    held_.push_back({kept, circumstances.is_installed});
    if (held_.size() > limits_.descriptors) CloseOldest();
  }
  files_[key] = kept;
  ForgetExpired();
  return AsMappedImage(kept);
}

MappedImage FileKeeper::KeepCopyOf(const ByteSource& bytes) {
  if (bytes.size() > spool_.capacity_bytes()) return LostImage(FileLoss::kNoRoom);
  const std::string key = IdentityOf(bytes) + "-" + std::to_string(bytes.size());
  auto kept = fileless_[key].lock();
  if (kept && kept->state().copied_bytes > 0) return AsMappedImage(kept);
  kept = std::make_shared<KeptFile>(FileOrigin(), 0, bytes.size(), FactsOf(ReadElfLayout(bytes)));
  if (!Copy(kept, bytes))
    return LostImage(spool_.HasRoomFor(bytes.size()) ? FileLoss::kGone : FileLoss::kNoRoom);
  fileless_[key] = kept;
  ForgetExpired();
  return AsMappedImage(kept);
}

std::shared_ptr<FileSource> FileKeeper::Open(const FileOrigin& origin) {
  for (;;) {
    auto file = origin.Open();
    if (file || LossOfErrno(errno) != FileLoss::kNoDescriptors || held_.empty()) return file;
    CloseOldest();
  }
}

bool FileKeeper::Copy(const std::shared_ptr<KeptFile>& kept, const ByteSource& bytes) {
  MakeRoomFor(bytes.size());
  auto copy = spool_.Copy(bytes);
  if (!copy) {
    kept->MarkRefusedRoom();
    return false;
  }
  kept->SetCopy(std::move(copy));
  copied_.push_back(kept);
  return true;
}

void FileKeeper::MakeRoomFor(uint64_t bytes) {
  if (bytes > spool_.capacity_bytes()) return;
  for (auto entry = copied_.begin(); entry != copied_.end() && !spool_.HasRoomFor(bytes);) {
    const auto file = entry->lock();
    if (file && file->is_awaited()) {
      ++entry;
      continue;
    }
    if (file) file->DropCopy();
    entry = copied_.erase(entry);
  }
}

// Without a descriptor its deletion goes unnoticed, so the host must not count on its path.
void FileKeeper::CloseOldest() {
  held_.remove_if([](const HeldFile& held) { return held.file.expired(); });
  if (held_.empty()) return;
  const auto is_installed = [](const HeldFile& held) { return held.is_installed; };
  auto oldest = std::find_if(held_.begin(), held_.end(), is_installed);
  if (oldest == held_.end()) oldest = held_.begin();
  if (const auto file = oldest->file.lock()) {
    if (!oldest->is_installed) file->MarkTransient();
    file->Close();
  }
  held_.erase(oldest);
}

void FileKeeper::Tidy() {
  for (auto entry = held_.begin(); entry != held_.end();) {
    const auto file = entry->file.lock();
    if (file && file->CheckHeld() && file->size() <= kLargestCopyBytes) Copy(file, *file);
    entry = file && file->is_held() ? std::next(entry) : held_.erase(entry);
  }
}

void FileKeeper::ForgetExpired() {
  if (++kept_since_forgetting_ < (files_.size() + fileless_.size()) / 2) return;
  kept_since_forgetting_ = 0;
  EraseExpired(files_);
  EraseExpired(fileless_);
  copied_.remove_if([](const std::weak_ptr<KeptFile>& file) { return file.expired(); });
}

}  // namespace xprof
