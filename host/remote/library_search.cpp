#include "host/remote/library_search.h"

#include <gelf.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "host/base/handle.h"
#include "host/remote/agent_file.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

// The values of DT_NEEDED, DT_RUNPATH and DT_RPATH, by tag.
using DynamicStrings = std::map<int64_t, std::vector<std::string>>;

void AddDynamicStrings(Elf* elf, Elf_Scn* section, DynamicStrings& strings) {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) return;
  Elf_Data* entries = elf_getdata(section, nullptr);
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
    if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
    const char* text = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
    if (text != nullptr) strings[entry.d_tag].emplace_back(text);
  }
}

// Empty for a script or a static program.
DynamicStrings ReadDynamicStrings(const FileSource& file) {
  DynamicStrings strings;
  static const bool is_libelf_ready = elf_version(EV_CURRENT) != EV_NONE;
  if (!is_libelf_ready) return strings;
  const Handle<Elf, elf_end> elf(elf_begin(file.fd(), ELF_C_READ, /*ref=*/nullptr));
  Elf_Scn* section = elf_nextscn(elf.get(), nullptr);
  while (section != nullptr) {
    AddDynamicStrings(elf.get(), section, strings);
    section = elf_nextscn(elf.get(), section);
  }
  return strings;
}

std::string ExpandOrigin(std::string directory, const std::string& origin) {
  for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
    if (directory.starts_with(token)) directory.replace(0, token.size(), origin);
  }
  return directory;
}

// Where the users of a Xeon Phi name the host's directories of libraries for the card.
std::vector<fs::path> DirectoriesOfCardLibraries() {
  std::vector<fs::path> directories;
  for (const char* variable : {"SINK_LD_LIBRARY_PATH", "MIC_LD_LIBRARY_PATH"}) {
    for (const std::string& directory : Split(Environment(variable), ':')) {
      if (!directory.empty()) directories.emplace_back(directory);
    }
  }
  return directories;
}

}  // namespace

LibrarySearch::LibrarySearch(std::string architecture, const SearchPaths& search)
    : architecture_(std::move(architecture)), directories_(search.binaries) {
  for (const fs::path& directory : DirectoriesOfCardLibraries()) {
    directories_.push_back(directory);
    // A C library and its kin work only with their own loader, so the target's stay in use.
    if (!PathExists(directory / "libc.so.6")) declared_directories_.push_back(directory);
  }

  if (search.sysroot.empty()) return;
  const std::string standard[] = {"lib/" + Triplet(), "usr/lib/" + Triplet(), "lib64", "usr/lib64", "lib",
                                  "usr/lib"};
  for (const std::string& directory : standard) directories_.push_back(search.sysroot / directory);
}

void LibrarySearch::AddDependenciesOf(const FileSource& file, const fs::path& path) {
  DynamicStrings strings = ReadDynamicStrings(file);
  for (const std::string& name : strings[DT_NEEDED]) {
    if (Contains(name, "/")) continue;  // The loader does not search for such a library.
    const bool is_new = ever_needed_.insert(name).second;
    if (is_new) needed_.insert(name);
  }

  const std::string origin = fs::canonical(path).parent_path();
  for (const int64_t tag : {DT_RUNPATH, DT_RPATH}) {
    for (const std::string& directory : Split(Join(strings[tag], ":"), ':')) {
      directories_.emplace_back(ExpandOrigin(directory, origin));
    }
  }
}

std::optional<fs::path> LibrarySearch::TakeDeclaredLibrary() {
  const auto is_declared = [&](const std::string& name) {
    return FindIn(declared_directories_, name).has_value();
  };
  const auto found = std::ranges::find_if(needed_, is_declared);
  if (found == needed_.end()) return std::nullopt;
  return TakeLibrary(std::string(*found));  // A copy, since taking it removes it from the set.
}

std::optional<fs::path> LibrarySearch::TakeLibrary(const std::string& name) {
  if (!needed_.contains(name)) return std::nullopt;
  needed_.erase(name);

  // Last come the places of a cross compiler's libraries, and of another architecture's packages.
  std::vector<fs::path> directories = directories_;
  directories.emplace_back("/usr/" + Triplet() + "/lib");
  directories.emplace_back("/usr/lib/" + Triplet());
  return FindIn(directories, name);
}

std::optional<fs::path> LibrarySearch::FindIn(const std::vector<fs::path>& directories,
                                              const std::string& name) const {
  for (const fs::path& directory : directories) {
    const auto file = FileSource::Open(directory / name);
    if (file && IsMachineOf(ReadElfLayout(*file).machine, architecture_)) return directory / name;
  }
  return std::nullopt;
}

}  // namespace xprof
