// Finds on this machine the very build of a binary that ran. A file of another build is never used.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/symbols/store/cache.h"
#include "target/base/byte_source.h"
#include "target/format/records.h"

namespace xprof {

struct SearchPaths {
  std::vector<fs::path> binaries;
  std::vector<fs::path> sources;
  fs::path sysroot;
};

struct FoundImage {
  std::shared_ptr<FileSource> file;  // Null when there is none.
  fs::path path;
  bool is_copy = false;  // Its modification time says nothing.
  fs::path mismatch;     // A file of that name, but another build.
};

// Whether a target's identity string is safe to use as a file name.
bool IsWellFormedIdentity(const std::string& identity);

// Usable from several threads.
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

  // Holds the file open, so that it is still there if its path is replaced. For the few that are uploaded.
  void Keep(const std::string& identity, FoundImage found);
  // Checks the bytes, and keeps a copy that lasts at least as long as this object. Returns why it could not.
  std::string AddPulled(const ImageRecord& image, const std::shared_ptr<FileSource>& bytes);
  // Whether the cache has a sound copy, which then lasts as long as this object.
  bool PinIfCached(const ImageRecord& image);
  UniqueFd Claim(const ImageRecord& image) const { return cache_.Claim(image.identity); }
  // For a result whose symbols are left for later. Returns why its copies may be gone by then, or nothing.
  std::string PrepareToDefer();

 private:
  // For what the cache will not take.
  struct Overflow {
    TemporaryDirectory directory{{Environment("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm"}};
    Cache cache{directory.path(), {UINT64_MAX, SIZE_MAX}};
  };

  FoundImage Search(const ImageRecord& image, const std::vector<fs::path>& places) const;
  std::vector<fs::path> SearchedPlaces(const ImageRecord& image) const;
  std::shared_ptr<FileSource> OpenCopy(const ImageRecord& image) const;

  const SearchPaths paths_;
  Cache cache_;
  mutable std::mutex mutex_;
  std::map<std::string, FoundImage> kept_;
  std::unique_ptr<Overflow> overflow_;
  std::string why_overflowed_;
};

}  // namespace xprof
