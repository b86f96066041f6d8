#include "host/symbols/source_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <string_view>

#include "host/base/values.h"
#include "target/base/byte_source.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxSourceBytes = 8 << 20;  // docs/result-format.md states this limit.

constexpr std::string_view kSourceExtensions[] = {
    // C, C++ and Objective-C.
    ".c", ".h", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tcc",
    ".tpp", ".txx", ".icc", ".inc", ".def", ".i", ".ii", ".ixx", ".cppm", ".m", ".mm",
    // Fortran.
    ".f", ".for", ".ftn", ".fpp", ".f77", ".f90", ".f95", ".f03", ".f08", ".fh",
    // Assembly, and languages for accelerators.
    ".s", ".asm", ".cl", ".cu", ".cuh", ".hip", ".ispc",
    // Others.
    ".rs", ".go", ".d", ".zig", ".adb", ".ads", ".pas", ".swift", ".jl", ".pyx", ".y", ".l"};

// The path comes from the target's debug data, which must not be able to put just any file of the user's into
// a result.
bool LooksLikeSource(const fs::path& path) {
  const std::string extension = Lower(path.extension().string());
  if (extension.empty()) return Contains(path, "/include/");  // As the headers of the C++ library.
  return std::ranges::find(kSourceExtensions, extension) != std::end(kSourceExtensions);
}

// In the order of preference. In the search directories, the longest tail of the path wins.
std::vector<fs::path> PlacesOfSource(const fs::path& path, const std::vector<fs::path>& search_dirs) {
  std::vector<fs::path> places;
  if (path.is_absolute()) places.push_back(path);

  std::string tail = path.relative_path();
  while (true) {
    for (const fs::path& directory : search_dirs) places.push_back(directory / tail);
    const size_t slash = tail.find('/');
    if (slash == std::string::npos) break;
    tail.erase(0, slash + 1);
  }

  if (!path.is_absolute()) places.push_back(path);
  return places;
}

}  // namespace

void LoadSource(SourceFile& file, const std::vector<fs::path>& search_dirs,
                std::optional<time_t> build_time) {
  if (!LooksLikeSource(file.path)) return;
  for (const fs::path& path : PlacesOfSource(file.path, search_dirs)) {
    const auto source = FileSource::Open(path);
    if (!source || source->size() > kMaxSourceBytes) continue;
    struct stat status {};
    if (fstat(source->fd(), &status) != 0) continue;

    file.text = source->Read(0, source->size());
    // A reproducible build may set the time to zero.
    const bool knows_build_time = build_time && *build_time != 0;
    file.is_newer_than_binary = knows_build_time && status.st_mtime > *build_time;
    return;
  }
}

}  // namespace xprof
