#include "host/symbols/debug_files/unwind_tables.h"

#include <algorithm>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/store/cache.h"

namespace xprof {
namespace {

constexpr size_t kMaxBytes = 6 << 20;  // They travel in one frame of the link.
constexpr size_t kMaxSearchedFiles = 300;

// Empty when there is none, or the agent has it anyway.
std::string HiddenTable(const ElfFile& file, bool is_the_binary) {
  const Elf64_Shdr* plain = file.layout().FindSection(".debug_frame");
  const bool agent_reads_it = is_the_binary && plain != nullptr && (plain->sh_flags & SHF_COMPRESSED) == 0;
  if (agent_reads_it || file.layout().build_id.empty()) return {};
  const std::string_view table = file.Contents(".debug_frame");
  return table.size() <= kMaxBytes ? std::string(table) : "";
}

}  // namespace

void RememberUnwindTable(const ElfFile& binary, const ElfFile& debug) {
  const std::string& build_id = debug.layout().build_id;
  const std::string table = HiddenTable(debug, &binary == &debug);
  if (table.empty() || !IsWellFormedIdentity(build_id)) return;
  Cache cache;
  if (!cache.Open(CacheShelf::kUnwindTables, build_id))
    cache.Store(CacheShelf::kUnwindTables, build_id, MemorySource(table));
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
  const Cache cache;
  for (const CacheEntry& entry : cache.List(CacheShelf::kUnwindTables)) {
    if (bytes + entry.size > kMaxBytes) continue;
    if (const auto file = cache.Peek(CacheShelf::kUnwindTables, entry.name))
      add(entry.name, file->Read(0, file->size()));
  }
  return tables;
}

}  // namespace xprof
