// Finds on the host the shared libraries that an uploaded program needs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "target/base/byte_source.h"

namespace xprof {

// The target names the libraries that it lacks, but is not trusted. So a name counts only if an uploaded file
// really depends on it, and only once.
class LibrarySearch {
 public:
  // `architecture` is the target's, as `uname -m` gives it.
  LibrarySearch(std::string architecture, const SearchPaths& search);

  // Notes what an uploaded program or library needs, and the directories in which it says to look.
  void AddDependenciesOf(const FileSource& file, const fs::path& path);
  bool has_dependencies_left() const { return !needed_.empty(); }

  // A needed library that is sent even if the target has one of that name, as micnativeloadex sends those in
  // SINK_LD_LIBRARY_PATH. Nothing once all are taken.
  std::optional<fs::path> TakeDeclaredLibrary();
  // Nothing when no file needs the library, it was taken before, or the host has no build for the target.
  std::optional<fs::path> TakeLibrary(const std::string& name);

 private:
  std::string Triplet() const { return architecture_ + "-linux-gnu"; }
  std::optional<fs::path> FindIn(const std::vector<fs::path>& directories, const std::string& name) const;

  const std::string architecture_;
  std::vector<fs::path> directories_;
  std::vector<fs::path> declared_directories_;
  std::set<std::string> ever_needed_;
  std::set<std::string> needed_;
};

}  // namespace xprof
