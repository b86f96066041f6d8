#include "host/symbols/debug_file.h"

#include "target/protocol/chunk.h"

namespace xprof {
namespace {

struct DebugLink {
  std::string name;
  uint32_t crc = 0;
};

DebugLink ReadDebugLink(const ElfFile& binary) {
  const Elf64_Shdr* section = binary.layout().FindSection(".gnu_debuglink");
  if (section == nullptr || section->sh_size > 4096) return {};
  const std::string bytes = binary.bytes().Read(section->sh_offset, section->sh_size);
  ByteReader in(bytes);
  DebugLink link{fs::path(in.CString()).filename()};
  in.Skip(in.remaining() - sizeof link.crc);
  link.crc = in.Fixed<uint32_t>();
  return link;
}

std::vector<fs::path> Candidates(const std::string& build_id, const std::string& link_name,
                                 const std::vector<fs::path>& binary_paths, const SearchPaths& search) {
  std::vector<fs::path> roots = search.binaries;
  if (!search.sysroot.empty()) roots.push_back(search.sysroot / "usr/lib/debug");
  roots.emplace_back("/usr/lib/debug");
  std::vector<fs::path> candidates;
  for (const fs::path& root : roots) {
    if (build_id.size() > 2)
      candidates.push_back(root / ".build-id" / build_id.substr(0, 2) / (build_id.substr(2) + ".debug"));
  }
  for (const fs::path& binary : binary_paths) {
    const fs::path name = link_name.empty() ? binary.filename().string() + ".debug" : link_name;
    const fs::path directory = binary.parent_path();
    candidates.insert(candidates.end(), {directory / name, directory / ".debug" / name});
    for (const fs::path& root : roots)
      candidates.insert(candidates.end(), {root / name, root / directory.relative_path() / name});
  }
  return candidates;
}

}  // namespace

std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search) {
  const std::string& build_id = binary.layout().build_id;
  const DebugLink link = ReadDebugLink(binary);
  if (build_id.empty() && link.name.empty()) return nullptr;
  for (const fs::path& path : Candidates(build_id, link.name, binary_paths, search)) {
    const auto file = FileSource::Open(path);
    if (!file) continue;
    auto debug = std::make_unique<ElfFile>(file);
    const ElfLayout& layout = debug->layout();
    if (layout.build_id != build_id ||
        (layout.FindSection(".debug_info") == nullptr && layout.FindSection(".symtab") == nullptr))
      continue;
    if (!build_id.empty()) return debug;
    const std::string bytes = file->Read(0, file->size());
    if (Crc32(bytes.data(), bytes.size()) == link.crc) return debug;
  }
  return nullptr;
}

}  // namespace xprof
