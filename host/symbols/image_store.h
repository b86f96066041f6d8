// Finds on this machine the very build of a binary that ran. A file of another build is never used.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "target/protocol/byte_source.h"
#include "target/protocol/records.h"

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
  // Holds the file open, so that it is still there if its path is replaced.
  void Keep(const std::string& identity, FoundImage found);
  // Checks bytes that came from the target, and caches them if it can. False if they are another build.
  bool AddPulled(const ImageRecord& image, const std::shared_ptr<FileSource>& bytes);
  bool IsCached(const ImageRecord& image) const;

 private:
  fs::path CachePath(const ImageRecord& image) const;

  const SearchPaths paths_;
  fs::path cache_;
  mutable std::mutex mutex_;
  std::map<std::string, FoundImage> kept_;
};

}  // namespace xprof
