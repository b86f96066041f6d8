#include "host/symbols/store/image_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "target/base/content_hash.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

bool Matches(const ImageRecord& image, const ByteSource& file) {
  if (image.kind == ImageKind::kKernel) return file.size() > 0;  // A symbol list carries no identity.
  if (image.identity.starts_with('h')) {
    const bool is_of_excerpts = image.identity.starts_with("hh");
    return file.size() == image.size &&
           image.identity == (is_of_excerpts ? IdentityOf(file) : "h" + ContentHash(file));
  }
  // A separate debug file has the build id, but no code.
  const ElfLayout layout = ReadElfLayout(file);
  const auto is_hollow = [](const ElfSection& section) {
    return section.name == ".text" && section.header.sh_type == SHT_NOBITS;
  };
  return layout.build_id == image.identity && std::ranges::none_of(layout.sections, is_hollow);
}

// A stripped and a whole copy share their build id.
std::string CacheNameOf(const ImageRecord& image) { return fmt::format("{}-{}", image.identity, image.size); }

}  // namespace

bool IsWellFormedIdentity(const std::string& identity) {
  return !identity.empty() && identity.size() <= 200 &&
         identity.find_first_not_of("0123456789abcdefhk") == std::string::npos;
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

FoundImage ImageStore::Search(const ImageRecord& image, const std::vector<fs::path>& places) const {
  FoundImage best;
  if (!IsWellFormedIdentity(image.identity)) return best;
  if (const std::lock_guard lock(mutex_); kept_.contains(image.identity)) best = kept_.at(image.identity);
  if (best.file && !Matches(image, *best.file)) best = {};  // It was overwritten in place.
  for (const fs::path& path : places) {
    auto file = FileSource::Open(path);
    if (!file || (best.file && best.file->size() >= file->size())) continue;
    if (Matches(image, *file)) {
      best = {.file = std::move(file), .path = path};
    } else {
      best.mismatch = path;
    }
  }
  if (best.file && best.file->size() >= image.size) return best;
  auto copy = OpenCopy(image);
  if (!copy) return best;
  return {.file = std::move(copy),
          .path = cache_.PathOf(CacheShelf::kImages, CacheNameOf(image)),
          .is_copy = true};
}

std::shared_ptr<FileSource> ImageStore::OpenCopy(const ImageRecord& image) const {
  auto copy = cache_.Open(CacheShelf::kImages, CacheNameOf(image));
  if (!copy) {
    const std::lock_guard lock(mutex_);
    if (overflow_) copy = overflow_->cache.Open(CacheShelf::kImages, CacheNameOf(image));
  }
  return copy && Matches(image, *copy) ? copy : nullptr;
}

std::string ImageStore::WhyMissing(const ImageRecord& image, const FoundImage& found) const {
  if (!image.problem.empty()) return image.problem;
  std::string why =
      found.mismatch.empty() ? "it was not found" : found.mismatch.string() + " is another build";
  if (!IsWellFormedIdentity(image.identity)) return why;
  std::error_code ignored;
  if (fs::exists(cache_.PathOf(CacheShelf::kImages, CacheNameOf(image)), ignored))
    return why + ", and the copy in " + cache_.root().string() + " is damaged";
  if (!image.is_transient) return why;
  return fmt::format("{}, and {} has no copy; it keeps the {} MiB that were used last", why,
                     cache_.root().string(), cache_.limits().bytes >> 20);
}

void ImageStore::Keep(const std::string& identity, FoundImage found) {
  const std::lock_guard lock(mutex_);
  FoundImage& kept = kept_[identity];
  if (!kept.file || kept.file->size() < found.file->size()) kept = std::move(found);
}

std::string ImageStore::AddPulled(const ImageRecord& image, const std::shared_ptr<FileSource>& bytes) {
  if (!IsWellFormedIdentity(image.identity) || !Matches(image, *bytes))
    return "the target sent another build than the one that ran";
  const std::string name = CacheNameOf(image);
  if (cache_.Store(CacheShelf::kImages, name, *bytes)) {
    cache_.Pin(CacheShelf::kImages, name);
    return {};
  }
  const int error = errno;
  const std::string why =
      fmt::format("{} would not take them ({})", cache_.root().string(), ErrnoText(error));
  const std::lock_guard lock(mutex_);
  why_overflowed_ = why;
  try {
    if (!overflow_) overflow_ = std::make_unique<Overflow>();
    if (overflow_->cache.Store(CacheShelf::kImages, name, *bytes)) return {};
  } catch (const Error&) {  // There is no temporary directory either.
  }
  return why + ", nor would a temporary directory; set XDG_CACHE_HOME to a place with room";
}

bool ImageStore::PinIfCached(const ImageRecord& image) {
  std::error_code ignored;
  if (!fs::exists(cache_.PathOf(CacheShelf::kImages, CacheNameOf(image)), ignored)) return false;
  cache_.Pin(CacheShelf::kImages, CacheNameOf(image));
  return OpenCopy(image) != nullptr;
}

// Trimming while the pins hold spares this run's copies, which the next run to add anything may evict.
std::string ImageStore::PrepareToDefer() {
  const bool is_within_limits = cache_.Trim();
  const std::lock_guard lock(mutex_);
  if (!why_overflowed_.empty()) {
    return "Not all binaries were kept for a later -finalize: " + why_overflowed_ +
           ". Set XDG_CACHE_HOME to a place with room.";
  }
  if (is_within_limits) return {};
  return fmt::format(
      "The binaries that are kept for a later -finalize exceed the bound of {} ({} MiB or {} files). "
      "Finalize before the next run, which may evict them, or raise XPROF_CACHE_MB.",
      cache_.root().string(), cache_.limits().bytes >> 20, cache_.limits().entries);
}

}  // namespace xprof
