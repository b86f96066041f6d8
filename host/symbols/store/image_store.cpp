#include "host/symbols/store/image_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "target/base/content_hash.h"
#include "target/elf/elf_layout.h"
#include "target/elf/identity.h"

namespace xprof {
namespace {

// IdentityOf() describes these. An identity without such a prefix is a build id.
constexpr const char* kWholeHashPrefix = "h";
constexpr const char* kExcerptsHashPrefix = "hh";

bool IsSameBuild(const ImageRecord& image, const ByteSource& file) {
  if (image.kind == ImageKind::kKernel) return file.size() > 0;  // A symbol list carries no identity.
  if (image.identity.starts_with(kWholeHashPrefix)) {
    if (file.size() != image.size) return false;
    if (image.identity.starts_with(kExcerptsHashPrefix)) return image.identity == IdentityOf(file);
    return image.identity == kWholeHashPrefix + ContentHash(file);
  }

  // A separate debug file has the build id, but no code.
  const ElfLayout layout = ReadElfLayout(file);
  const auto is_text_without_bytes = [](const ElfSection& section) {
    return section.name == ".text" && section.header.sh_type == SHT_NOBITS;
  };
  return layout.build_id == image.identity && std::ranges::none_of(layout.sections, is_text_without_bytes);
}

// A stripped and a whole copy share their build id.
std::string CacheNameOf(const ImageRecord& image) { return fmt::format("{}-{}", image.identity, image.size); }

}  // namespace

bool IsWellFormedIdentity(const std::string& identity) {
  constexpr size_t kMaxLength = 200;
  // Hexadecimal digits, and the prefixes of a hash and of a kernel.
  const bool has_known_letters = identity.find_first_not_of("0123456789abcdefhk") == std::string::npos;
  return !identity.empty() && identity.size() <= kMaxLength && has_known_letters;
}

ImageStore::ImageStore(SearchPaths paths) : paths_(std::move(paths)) {}

FoundImage ImageStore::Find(const ImageRecord& image) const {
  std::vector<fs::path> places = SearchedPlaces(image);
  if (image.kind == ImageKind::kFile) places.emplace_back(image.path);
  return Search(image, places);
}

FoundImage ImageStore::FindElsewhere(const ImageRecord& image) const {
  return Search(image, SearchedPlaces(image));
}

std::vector<fs::path> ImageStore::SearchedPlaces(const ImageRecord& image) const {
  std::vector<fs::path> places;
  if (image.kind != ImageKind::kFile) return places;
  const fs::path path = image.path;
  for (const fs::path& directory : paths_.binaries) {
    places.push_back(directory / path.filename());
    places.push_back(directory / path.relative_path());
  }
  if (!paths_.sysroot.empty()) places.push_back(paths_.sysroot / path.relative_path());
  return places;
}

FoundImage ImageStore::FindKeptOpen(const ImageRecord& image) const {
  const std::lock_guard lock(mutex_);
  const auto found = kept_open_.find(image.identity);
  return found != kept_open_.end() ? found->second : FoundImage();
}

FoundImage ImageStore::Search(const ImageRecord& image, const std::vector<fs::path>& places) const {
  if (!IsWellFormedIdentity(image.identity)) return {};
  FoundImage best = FindKeptOpen(image);
  if (best.file && !IsSameBuild(image, *best.file)) best = {};  // It was overwritten in place.

  for (const fs::path& path : places) {
    auto file = FileSource::Open(path);
    if (!file) continue;
    const bool is_larger = !best.file || file->size() > best.file->size();
    if (!is_larger) continue;
    if (IsSameBuild(image, *file)) {
      best = {.file = std::move(file), .path = path};
    } else {
      best.mismatch = path;
    }
  }
  if (best.file && best.file->size() >= image.size) return best;

  // What ran may have had more symbols than what was found here.
  auto copy = OpenCopy(image);
  if (!copy) return best;
  return {.file = std::move(copy), .path = PathOfCopy(image), .is_copy = true};
}

fs::path ImageStore::PathOfCopy(const ImageRecord& image) const {
  return cache_.PathOf(CacheShelf::kImages, CacheNameOf(image));
}

std::shared_ptr<FileSource> ImageStore::OpenCopy(const ImageRecord& image) const {
  auto copy = cache_.Open(CacheShelf::kImages, CacheNameOf(image));
  if (!copy) {
    const std::lock_guard lock(mutex_);
    if (overflow_) copy = overflow_->cache.Open(CacheShelf::kImages, CacheNameOf(image));
  }
  return copy && IsSameBuild(image, *copy) ? copy : nullptr;
}

std::string ImageStore::WhyMissing(const ImageRecord& image, const FoundImage& found) const {
  if (!image.problem.empty()) return image.problem;
  std::string why =
      found.mismatch.empty() ? "it was not found" : found.mismatch.string() + " is another build";
  if (!IsWellFormedIdentity(image.identity)) return why;

  if (PathExists(PathOfCopy(image))) {
    return why + ", and the copy in " + cache_.root().string() + " is damaged";
  }
  if (!image.is_transient) return why;
  return fmt::format("{}, and {} has no copy; it keeps the {} MiB that were used last", why,
                     cache_.root().string(), cache_.limits().bytes / kMebibyte);
}

void ImageStore::KeepOpen(const fs::path& path, const std::shared_ptr<FileSource>& file) {
  const std::string identity = IdentityOf(*file);
  const std::lock_guard lock(mutex_);
  FoundImage& kept = kept_open_[identity];
  if (!kept.file || kept.file->size() < file->size()) kept = {.file = file, .path = path};
}

std::optional<Error> ImageStore::KeepCopy(const ImageRecord& image, const ByteSource& bytes) {
  if (!IsWellFormedIdentity(image.identity) || !IsSameBuild(image, bytes)) {
    return Error("the target sent another build than the one that ran", /*remedy=*/"");
  }
  const std::string name = CacheNameOf(image);
  if (cache_.Store(CacheShelf::kImages, name, bytes)) {
    cache_.Pin(CacheShelf::kImages, name);
    return std::nullopt;
  }

  const int error = errno;
  const std::string why =
      fmt::format("{} would not take them ({})", cache_.root().string(), ErrnoText(error));
  if (StoreInOverflow(image, bytes, why)) return std::nullopt;
  return Error(why + ", nor would a temporary directory", "set XDG_CACHE_HOME to a place with room");
}

bool ImageStore::StoreInOverflow(const ImageRecord& image, const ByteSource& bytes, const std::string& why) {
  const std::lock_guard lock(mutex_);
  why_overflowed_ = why;
  try {
    if (!overflow_) overflow_ = std::make_unique<Overflow>();
  } catch (const Error&) {
    return false;  // There is no temporary directory either.
  }
  return overflow_->cache.Store(CacheShelf::kImages, CacheNameOf(image), bytes) != nullptr;
}

bool ImageStore::PinIfCached(const ImageRecord& image) {
  if (!PathExists(PathOfCopy(image))) return false;
  cache_.Pin(CacheShelf::kImages, CacheNameOf(image));
  return OpenCopy(image) != nullptr;
}

// Trimming while the pins hold spares this run's copies, which the next run to add anything may evict.
std::optional<std::string> ImageStore::TrimForDeferredResult() {
  const bool is_within_limits = cache_.Trim();
  const std::lock_guard lock(mutex_);
  if (!why_overflowed_.empty()) {
    return "Not all binaries were kept for a later -finalize: " + why_overflowed_ +
           ". Set XDG_CACHE_HOME to a place with room.";
  }
  if (is_within_limits) return std::nullopt;
  return fmt::format(
      "The binaries that are kept for a later -finalize exceed the bound of {} ({} MiB or {} files). "
      "Finalize before the next run, which may evict them, or raise XPROF_CACHE_MB.",
      cache_.root().string(), cache_.limits().bytes / kMebibyte, cache_.limits().entries);
}

}  // namespace xprof
