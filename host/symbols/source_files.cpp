#include "host/symbols/source_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "target/base/byte_source.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxSourceBytes = 8 << 20;

// The path comes from the target's debug information, and must not be able to put any file of the user's into
// a result.
bool LooksLikeSource(const fs::path& path) {
  constexpr std::string_view kExtensions =
      " .c .h .cc .cp .cpp .cxx .c++ .hh .hpp .hxx .h++ .inl .ipp .tcc .tpp .txx .icc .inc .def .i .ii .ixx "
      ".cppm .m .mm"
      " .f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .fh .s .asm .cl .cu .cuh .hip .ispc .rs .go .d .zig .adb "
      ".ads .pas"
      " .swift .jl .pyx .y .l ";
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (extension.empty()) return path.string().find("/include/") != std::string::npos;
  return kExtensions.find(" " + extension + " ") != std::string_view::npos;
}

// In each search directory the longest tail of the path wins.
std::vector<fs::path> Candidates(const fs::path& path, const std::vector<fs::path>& search_dirs) {
  const std::string text = path.relative_path();
  std::vector<fs::path> candidates;
  for (size_t start = 0; start != std::string::npos;) {
    for (const fs::path& directory : search_dirs) candidates.push_back(directory / text.substr(start));
    start = text.find('/', start);
    if (start != std::string::npos) ++start;
  }
  candidates.insert(path.is_absolute() ? candidates.begin() : candidates.end(), path);
  return candidates;
}

}  // namespace

void LoadSource(SourceFile& file, const std::vector<fs::path>& search_dirs, time_t binary_mtime) {
  if (!LooksLikeSource(file.path)) return;
  for (const fs::path& path : Candidates(file.path, search_dirs)) {
    const auto source = FileSource::Open(path);
    struct stat status {};
    if (!source || source->size() > kMaxSourceBytes || fstat(source->fd(), &status) != 0) continue;
    file.text = source->Read(0, source->size());
    file.is_newer_than_binary = binary_mtime != 0 && status.st_mtime > binary_mtime;
    return;
  }
}

}  // namespace xprof
