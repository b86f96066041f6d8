// Finds on this machine the very build of a binary that ran. A file of another build is never used.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "host/base/error.h"
#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "host/symbols/store/cache.h"
#include "target/base/byte_source.h"
#include "target/format/records.h"

namespace xprof {

struct FoundImage {
  std::shared_ptr<FileSource> file;  // Null when there is none.
  fs::path path;
  bool is_copy = false;  // Its modification time says nothing.
  fs::path mismatch;     // A file of that name, but another build.
};

// Whether a target's identity string is safe to use as a file name.
bool IsWellFormedIdentity(const std::string& identity);

// Looks in the search paths, at the path that the target gave, and among the copies that were pulled from
// targets into the cache. Usable from several threads.
class ImageStore {
 public:
  explicit ImageStore(SearchPaths paths);

  const SearchPaths& paths() const { return paths_; }

  // Of several copies of the build, takes the largest, which has the most symbols.
  FoundImage Find(const ImageRecord& image) const;
  // Does not look at the image's own path, where the app may be about to unmount the disk.
  FoundImage FindElsewhere(const ImageRecord& image) const;
  // For the user, when Find has no file.
  std::string WhyMissing(const ImageRecord& image, const FoundImage& found) const;

  // Holds an uploaded file open, so that it is still there if its path is replaced.
  void KeepOpen(const fs::path& path, const std::shared_ptr<FileSource>& file);

  // Checks the bytes, and keeps a copy that lasts at least as long as this object. Returns why it could not,
  // if so; a run goes on without the copy.
  [[nodiscard]] std::optional<Error> KeepCopy(const ImageRecord& image, const ByteSource& bytes);
  // Whether the cache has a sound copy, which then lasts as long as this object.
  bool PinIfCached(const ImageRecord& image);
  // Hold the result while pulling the image, so that other processes wait for the copy. See Cache::Claim.
  UniqueFd Claim(const ImageRecord& image) const { return cache_.Claim(image.identity); }

  // For a result whose symbols are left for later. Returns a warning if its copies may be gone by then.
  std::optional<std::string> TrimForDeferredResult();

 private:
  // A cache for this run alone, for what the real one will not take.
  struct Overflow {
    TemporaryDirectory directory{{Environment("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm"}};
    Cache cache{directory.path(), {.bytes = UINT64_MAX, .entries = SIZE_MAX}};
  };

  FoundImage Search(const ImageRecord& image, const std::vector<fs::path>& places) const;
  FoundImage FindKeptOpen(const ImageRecord& image) const;
  std::vector<fs::path> SearchedPlaces(const ImageRecord& image) const;
  fs::path PathOfCopy(const ImageRecord& image) const;
  // Null when there is no sound copy.
  std::shared_ptr<FileSource> OpenCopy(const ImageRecord& image) const;
  bool StoreInOverflow(const ImageRecord& image, const ByteSource& bytes, const std::string& why);

  const SearchPaths paths_;
  Cache cache_;

  mutable std::mutex mutex_;                     // Guards the members below.
  std::map<std::string, FoundImage> kept_open_;  // By identity.
  std::unique_ptr<Overflow> overflow_;
  std::string why_overflowed_;
};

}  // namespace xprof
