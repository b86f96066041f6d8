#include "host/symbols/dwarf/split_files.h"

#include <dwarf.h>

#include <set>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/dwarf/dwarf_entries.h"
#include "host/symbols/dwarf/dwarf_package.h"

namespace xprof {
namespace {

// The file table is taken from the skeleton, so .debug_line.dwo is not among them.
DwarfSections ReadSplitSections(const ElfFile& file) {
  DwarfSections sections;
  for (const std::string name :
       {".debug_info", ".debug_abbrev", ".debug_rnglists", ".debug_str", ".debug_str_offsets"}) {
    sections[name] = file.Contents(name + ".dwo");
  }
  return sections;
}

}  // namespace

std::unique_ptr<SplitUnit> SplitFiles::Find(const Skeleton& skeleton) {
  std::unique_ptr<SplitUnit> unit = FindInPackages(skeleton);
  return unit ? std::move(unit) : FindInDwoFiles(skeleton);
}

std::vector<fs::path> SplitFiles::PlacesOfPackage() const {
  std::vector<fs::path> places;
  for (const fs::path& path : paths_) {
    std::set<fs::path> names = {path.filename().string() + ".dwp"};
    if (path.extension() == ".debug") names.insert(path.filename().replace_extension(".dwp"));
    for (const fs::path& name : names) {
      const fs::path beside = path.parent_path() / name;
      places.push_back(beside);
      if (!search_.sysroot.empty()) places.push_back(search_.sysroot / beside.relative_path());
      for (const fs::path& root : DebugRoots(search_)) {
        places.insert(places.end(), {root / name, root / beside.relative_path()});
      }
    }
  }
  return places;
}

const std::vector<std::unique_ptr<ElfFile>>& SplitFiles::Packages() {
  if (packages_) return *packages_;
  std::vector<std::unique_ptr<ElfFile>>& packages = packages_.emplace();
  std::set<fs::path> seen;
  for (const fs::path& path : PlacesOfPackage()) {
    const bool is_new = seen.insert(path).second;
    std::unique_ptr<ElfFile> package = is_new ? ElfFile::Open(path) : nullptr;
    if (package) packages.push_back(std::move(package));
  }
  return packages;
}

std::unique_ptr<SplitUnit> SplitFiles::FindInPackages(const Skeleton& skeleton) {
  const uint64_t unit_id = HeaderOf(skeleton.root.cu).id;
  for (const std::unique_ptr<ElfFile>& package : Packages()) {
    const std::optional<DwarfSections> sections =
        FindInPackage(package->Contents(".debug_cu_index"), ReadSplitSections(*package), unit_id);
    if (!sections) continue;
    std::unique_ptr<SplitUnit> unit = SplitUnit::Open(skeleton, *sections, SplitUnit::Bytes::kOutliveTheUnit);
    if (unit) return unit;
  }
  return nullptr;
}

// A program may have more .dwo files than a process may hold open, so each is copied and closed.
std::unique_ptr<SplitUnit> SplitFiles::FindInDwoFiles(const Skeleton& skeleton) const {
  const char* directory = TextAttribute(skeleton.root, DW_AT_comp_dir);
  const fs::path link = fs::path(directory != nullptr ? directory : "") / DwoNameOf(skeleton.root);
  for (const fs::path& path : PlacesOfLink(link.lexically_normal(), paths_, search_)) {
    const std::unique_ptr<ElfFile> file = ElfFile::Open(path);
    if (!file) continue;
    DwarfSections sections = ReadSplitSections(*file);
    // GCC puts each type unit into a section of its own, under the same name.
    const std::vector<std::string_view> infos = file->ContentsOfEach(".debug_info.dwo");
    for (auto info = infos.rbegin(); info != infos.rend(); ++info) {
      sections[".debug_info"] = *info;
      std::unique_ptr<SplitUnit> unit = SplitUnit::Open(skeleton, sections, SplitUnit::Bytes::kMustBeCopied);
      if (unit) return unit;
    }
  }
  return nullptr;
}

}  // namespace xprof
