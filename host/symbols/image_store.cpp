#include "host/symbols/image_store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "target/protocol/elf_layout.h"

namespace xprof {
namespace {

bool Matches(const ImageRecord& image, const ByteSource& file) {
  if (image.kind == ImageKind::kKernel) return file.size() > 0;  // A symbol list carries no identity.
  if (image.identity.starts_with('h')) return file.size() == image.size && IdentityOf(file) == image.identity;
  // A separate debug file has the build id, but no code.
  const ElfLayout layout = ReadElfLayout(file);
  const auto is_hollow = [](const ElfSection& section) {
    return section.name == ".text" && section.header.sh_type == SHT_NOBITS;
  };
  return layout.build_id == image.identity && std::ranges::none_of(layout.sections, is_hollow);
}

}  // namespace

bool IsWellFormedIdentity(const std::string& identity) {
  return !identity.empty() && identity.size() <= 200 &&
         identity.find_first_not_of("0123456789abcdefhk") == std::string::npos;
}

ImageStore::ImageStore(SearchPaths paths) : paths_(std::move(paths)), cache_(CacheDirectory() / "images") {}

FoundImage ImageStore::Find(const ImageRecord& image) const {
  FoundImage best;
  if (!IsWellFormedIdentity(image.identity)) return best;
  if (const std::lock_guard lock(mutex_); kept_.contains(image.identity)) best = kept_.at(image.identity);
  if (best.file && !Matches(image, *best.file)) best = {};  // It was overwritten in place.
  const auto consider = [&](const fs::path& path, bool is_copy) {
    auto file = FileSource::Open(path);
    if (!file || (best.file && best.file->size() >= file->size())) return;
    if (Matches(image, *file)) {
      best = {std::move(file), path, is_copy, {}};
    } else if (!is_copy) {
      best.mismatch = path;
    }
  };
  if (image.kind == ImageKind::kFile) {
    const fs::path path = image.path;
    for (const fs::path& directory : paths_.binaries) {
      consider(directory / path.filename(), false);
      consider(directory / path.relative_path(), false);
    }
    if (!paths_.sysroot.empty()) consider(paths_.sysroot / path.relative_path(), false);
    consider(path, false);
  }
  consider(CachePath(image), true);
  return best;
}

void ImageStore::Keep(const std::string& identity, FoundImage found) {
  const std::lock_guard lock(mutex_);
  FoundImage& kept = kept_[identity];
  if (!kept.file || kept.file->size() < found.file->size()) kept = std::move(found);
}

bool ImageStore::AddPulled(const ImageRecord& image, const std::shared_ptr<FileSource>& bytes) {
  constexpr uint64_t kBlockBytes = 1 << 20;
  if (!IsWellFormedIdentity(image.identity) || !Matches(image, *bytes)) return false;
  try {
    fs::create_directories(cache_);
    chmod(cache_.c_str(), 0700);  // It holds kernel addresses, and programs that others may not read.
    AtomicFile file(CachePath(image));
    for (uint64_t offset = 0; offset < bytes->size(); offset += kBlockBytes) {
      file.Write(bytes->Read(offset, std::min(kBlockBytes, bytes->size() - offset)));
    }
    file.Commit();
  } catch (const std::runtime_error&) {
    Keep(image.identity, {bytes, image.path, true, {}});  // Without a cache, this run at least has it.
  }
  return true;
}

bool ImageStore::IsCached(const ImageRecord& image) const {
  return access(CachePath(image).c_str(), R_OK) == 0;
}

// A stripped and a whole copy share their build id.
fs::path ImageStore::CachePath(const ImageRecord& image) const {
  return cache_ / fmt::format("{}-{}", image.identity, image.size);
}

}  // namespace xprof
