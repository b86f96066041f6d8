#include "host/symbols/unwind_tables.h"

#include <algorithm>

#include "host/symbols/debug_file.h"

namespace xprof {
namespace {

constexpr size_t kMaxBytes = 6 << 20;  // They travel in one frame of the link.
constexpr size_t kMaxSearchedFiles = 300;

fs::path Directory() { return CacheDirectory() / "unwind"; }

// Empty when there is none, or the agent has it anyway.
std::string HiddenTable(const ElfFile& file, bool is_the_binary) {
  const Elf64_Shdr* header = file.layout().FindSection(".debug_frame");
  if (header == nullptr || file.layout().build_id.empty()) return {};
  const bool is_compressed = (header->sh_flags & SHF_COMPRESSED) != 0;
  Elf_Scn* section = gelf_offscn(file.elf(), header->sh_offset);
  if (is_the_binary && !is_compressed) return {};
  GElf_Shdr current{};  // libdw may have unpacked it already.
  if (gelf_getshdr(section, &current) == nullptr ||
      ((current.sh_flags & SHF_COMPRESSED) != 0 && elf_compress(section, 0, 0) < 0))
    return {};
  const Elf_Data* data = elf_getdata(section, nullptr);
  return data != nullptr && data->d_buf != nullptr && data->d_size <= kMaxBytes
             ? std::string(static_cast<char*>(data->d_buf), data->d_size)
             : "";
}

}  // namespace

void RememberUnwindTable(const ElfFile& binary, const ElfFile& debug) {
  const std::string table = HiddenTable(debug, &binary == &debug);
  if (table.empty() || !IsWellFormedIdentity(debug.layout().build_id)) return;
  try {
    fs::create_directories(Directory());
    AtomicFile file(Directory() / debug.layout().build_id);
    file.Write(table);
    file.Commit();
  } catch (const std::runtime_error&) {  // The next run says which stacks are incomplete.
  }
}

std::vector<Label> HostUnwindTables(const std::string& app, const SearchPaths& search) {
  std::vector<Label> tables;
  size_t bytes = 0;
  const auto add = [&](const std::string& build_id, const std::string& table) {
    if (table.empty() || bytes + table.size() > kMaxBytes ||
        std::ranges::count(tables, build_id, &Label::key) > 0)
      return;
    tables.push_back({build_id, table});
    bytes += table.size();
  };
  if (const auto file = FileSource::Open(app)) {
    const ElfFile binary(file);
    add(binary.layout().build_id, HiddenTable(binary, true));
    if (const auto debug = FindDebugFile(binary, {fs::absolute(app)}, search))
      add(debug->layout().build_id, HiddenTable(*debug, false));
  }
  std::error_code ignored;
  size_t searched = 0;
  for (const fs::path& directory : search.binaries) {
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
      const auto file = ++searched <= kMaxSearchedFiles ? FileSource::Open(entry.path()) : nullptr;
      if (!file) continue;
      const ElfFile candidate(file);
      add(candidate.layout().build_id, HiddenTable(candidate, false));
    }
  }
  std::multimap<fs::file_time_type, fs::path, std::greater<>> kept;
  for (const fs::directory_entry& entry : fs::directory_iterator(Directory(), ignored))
    kept.emplace(entry.last_write_time(ignored), entry.path());
  for (const auto& [time, path] : kept) {
    if (bytes + fs::file_size(path, ignored) <= kMaxBytes) add(path.filename(), ReadSmallFile(path));
  }
  return tables;
}

}  // namespace xprof
