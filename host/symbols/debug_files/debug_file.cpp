#include "host/symbols/debug_files/debug_file.h"

#include <algorithm>
#include <iterator>

#include "host/symbols/debug_files/debuginfod.h"
#include "target/base/bytes.h"
#include "target/format/chunk.h"

namespace xprof {
namespace {

ByteReader SectionReader(const ElfFile& file, std::string_view name) {
  const std::string_view bytes = file.Contents(name);
  return {bytes.data(), bytes.size()};
}

// The section .gnu_debuglink: a file name, padding, and the checksum of that file.
struct DebugLink {
  std::string name;
  uint32_t crc = 0;
};

DebugLink ReadDebugLink(const ElfFile& binary) {
  ByteReader in = SectionReader(binary, ".gnu_debuglink");
  DebugLink link{.name = fs::path(in.CString()).filename()};
  in.Skip(in.remaining() - sizeof link.crc);
  link.crc = in.Fixed<uint32_t>();
  return link;
}

std::vector<fs::path> PlacesOfBuildId(const std::string& build_id, const SearchPaths& search) {
  constexpr size_t kDirectoryDigits = 2;
  std::vector<fs::path> places;
  if (build_id.size() <= kDirectoryDigits) return places;
  for (const fs::path& root : DebugRoots(search)) {
    places.push_back(root / ".build-id" / build_id.substr(0, kDirectoryDigits) /
                     (build_id.substr(kDirectoryDigits) + ".debug"));
  }
  return places;
}

std::vector<fs::path> PlacesOfDebugFile(const std::string& build_id, const std::string& link_name,
                                        const std::vector<fs::path>& binary_paths,
                                        const SearchPaths& search) {
  std::vector<fs::path> places = PlacesOfBuildId(build_id, search);
  for (const fs::path& binary : binary_paths) {
    const fs::path name = link_name.empty() ? binary.filename().string() + ".debug" : link_name;
    const fs::path directory = binary.parent_path();
    places.insert(places.end(), {directory / name, directory / ".debug" / name});
    for (const fs::path& root : DebugRoots(search)) {
      places.insert(places.end(), {root / name, root / directory.relative_path() / name});
    }
  }

  // An unstripped copy does as well. ImageStore knows a 32-bit file by its bytes, and would pass that over.
  for (const fs::path& binary : binary_paths) {
    for (const fs::path& directory : search.binaries) places.push_back(directory / binary.filename());
  }
  return places;
}

bool IsDebugFileOf(const ElfFile& debug, const ElfFile& binary, const DebugLink& link) {
  const std::string& build_id = binary.layout().build_id;
  if (debug.layout().build_id != build_id) return false;
  if (!debug.HasSection(".debug_info") && !debug.HasSection(".symtab")) return false;
  const bool is_the_binary = debug.bytes().size() == binary.bytes().size() && debug.HasSection(".text");
  if (is_the_binary) return false;
  if (!build_id.empty()) return true;

  const std::string bytes = debug.bytes().Read(0, debug.bytes().size());
  return Crc32(bytes.data(), bytes.size()) == link.crc;
}

// One end of the link between a debug file and its supplement.
struct SupplementLink {
  std::string path;
  std::string id;  // In hex.
  bool is_in_supplement = false;
};

// DWARF 5, section 7.3.6.
SupplementLink ReadDebugSup(const ElfFile& file) {
  ByteReader in = SectionReader(file, ".debug_sup");
  SupplementLink link;
  in.Skip(sizeof(uint16_t));  // The version.
  link.is_in_supplement = in.Fixed<uint8_t>() != 0;
  link.path = in.CString();
  link.id = ToHex(in.Take(in.Varint()).Rest());
  return in.ok() ? link : SupplementLink();
}

// GNU's form, or else that of DWARF 5.
SupplementLink ReadSupplementLink(const ElfFile& debug) {
  ByteReader in = SectionReader(debug, ".gnu_debugaltlink");
  if (in.empty()) return ReadDebugSup(debug);
  SupplementLink link;
  link.path = in.CString();
  link.id = ToHex(in.Rest());
  return link;
}

bool IsSupplementWithId(const ElfFile& file, const std::string& id) {
  const SupplementLink own = ReadDebugSup(file);
  return (own.is_in_supplement ? own.id : file.layout().build_id) == id;
}

}  // namespace

std::vector<fs::path> DebugRoots(const SearchPaths& search) {
  std::vector<fs::path> roots = search.binaries;
  if (!search.sysroot.empty()) roots.push_back(search.sysroot / "usr/lib/debug");
  roots.emplace_back("/usr/lib/debug");
  return roots;
}

bool CanHaveDebugFile(const ElfFile& binary) {
  return !binary.layout().build_id.empty() || !ReadDebugLink(binary).name.empty();
}

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search) {
  if (!CanHaveDebugFile(binary)) return nullptr;
  const std::string& build_id = binary.layout().build_id;
  const DebugLink link = ReadDebugLink(binary);
  for (const fs::path& path : PlacesOfDebugFile(build_id, link.name, binary_paths, search)) {
    std::unique_ptr<ElfFile> debug = ElfFile::Open(path);
    if (debug && IsDebugFileOf(*debug, binary, link)) return debug;
  }
  return nullptr;
}

std::vector<fs::path> PlacesOfLink(const fs::path& link, const std::vector<fs::path>& linking_paths,
                                   const SearchPaths& search) {
  std::vector<fs::path> places;
  for (const fs::path& linking_path : linking_paths) {
    // A file under .build-id is a symbolic link, and the link that it holds starts at the real file.
    std::error_code ignored;
    const fs::path real_path = fs::weakly_canonical(linking_path, ignored);
    const fs::path named = linking_path.parent_path() / link;
    places.insert(places.end(), {named, real_path.parent_path() / link});
    if (!search.sysroot.empty()) places.push_back(search.sysroot / named.lexically_normal().relative_path());
  }

  // The tree may have been copied from any of its levels, so each tail of the link is tried, the shortest
  // first.
  std::vector<fs::path> roots = DebugRoots(search);
  for (const fs::path& linking_path : linking_paths) roots.push_back(linking_path.parent_path());
  fs::path tail;
  const std::vector<fs::path> parts(link.begin(), link.end());
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    if (*part == "/" || *part == "..") break;
    tail = tail.empty() ? *part : *part / tail;
    for (const fs::path& root : roots) places.push_back(root / tail);
  }
  return places;
}

Supplement FindSupplement(const ElfFile& debug, const std::vector<fs::path>& linking_paths,
                          const SearchPaths& search) {
  // Stripping leaves the link in a binary that no longer has any use for it.
  if (!debug.HasSection(".debug_info")) return {};
  const SupplementLink link = ReadSupplementLink(debug);
  if (link.path.empty()) return {};
  Supplement supplement{.link = link.path};
  if (link.id.empty()) return supplement;  // No file could be shown to be the right one.

  std::vector<fs::path> places = PlacesOfBuildId(link.id, search);
  std::ranges::copy(PlacesOfLink(link.path, linking_paths, search), std::back_inserter(places));
  for (const fs::path& path : places) {
    supplement.file = ElfFile::Open(path);
    if (supplement.file && IsSupplementWithId(*supplement.file, link.id)) return supplement;
  }
  supplement.file = AskDebuginfod(link.id);
  return supplement;
}

}  // namespace xprof
