#include "host/symbols/debug_files/unwind_tables.h"

#include <set>
#include <string_view>
#include <utility>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/store/cache.h"
#include "host/symbols/store/image_store.h"

namespace xprof {
namespace {

constexpr size_t kMaxUnwindTableBytes = 6 << 20;  // For all together, which travel in one frame of the link.

// Empty when the file has none that could be sent.
std::string_view DebugFrameOf(const ElfFile& file) {
  if (file.layout().build_id.empty()) return {};
  const std::string_view table = file.Contents(".debug_frame");
  return table.size() <= kMaxUnwindTableBytes ? table : std::string_view();
}

bool AgentReadsDebugFrameOf(const ElfFile& binary) {
  const ElfSectionHeader* section = binary.layout().FindSection(".debug_frame");
  return section != nullptr && (section->sh_flags & SHF_COMPRESSED) == 0;
}

// Takes the first table of each build, for as long as there is room.
class UnwindTableCollector {
 public:
  void AddOfApp(const std::string& app, const SearchPaths& search) {
    const auto file = FileSource::Open(app);
    if (!file) return;
    const ElfFile binary(file);
    if (!AgentReadsDebugFrameOf(binary)) AddOfFile(binary);
    const std::unique_ptr<ElfFile> debug = FindDebugFile(binary, {fs::absolute(app)}, search);
    if (debug) AddOfFile(*debug);
  }

  void AddOfFilesIn(const std::vector<fs::path>& directories) {
    size_t files_left = 300;  // Opening each delays the start of the app.
    for (const fs::path& directory : directories) {
      std::error_code error;
      fs::directory_iterator next(directory, error);
      while (!error && next != end(next) && files_left > 0) {
        if (const auto file = FileSource::Open(next->path())) AddOfFile(ElfFile(file));
        --files_left;
        next.increment(error);
      }
    }
  }

  void AddRemembered() {
    const Cache cache;
    for (const CacheEntry& entry : cache.List(CacheShelf::kUnwindTables)) {
      if (!HasRoomFor(entry.size)) continue;
      const auto file = cache.Peek(CacheShelf::kUnwindTables, entry.name);
      if (file) Add(entry.name, file->Read(0, file->size()));
    }
  }

  std::vector<UnwindTable> TakeTables() { return std::move(tables_); }

 private:
  bool HasRoomFor(uint64_t size) const { return total_bytes_ + size <= kMaxUnwindTableBytes; }

  void AddOfFile(const ElfFile& file) { Add(file.layout().build_id, DebugFrameOf(file)); }

  void Add(const std::string& build_id, std::string_view table) {
    if (table.empty() || !HasRoomFor(table.size()) || build_ids_.contains(build_id)) return;
    build_ids_.insert(build_id);
    tables_.push_back({build_id, std::string(table)});
    total_bytes_ += table.size();
  }

  std::vector<UnwindTable> tables_;
  std::set<std::string> build_ids_;
  size_t total_bytes_ = 0;
};

}  // namespace

void RememberUnwindTable(const ElfFile& binary, const ElfFile& debug) {
  if (!binary.layout().format.IsSupported()) return;  // No agent unwinds it.
  if (&debug == &binary && AgentReadsDebugFrameOf(binary)) return;
  const std::string& build_id = debug.layout().build_id;
  const std::string_view table = DebugFrameOf(debug);
  if (table.empty() || !IsWellFormedIdentity(build_id)) return;

  Cache cache;
  if (cache.Open(CacheShelf::kUnwindTables, build_id)) return;
  cache.Store(CacheShelf::kUnwindTables, build_id, MemorySource(std::string(table)));
}

std::vector<UnwindTable> HostUnwindTables(const std::string& app, const SearchPaths& search) {
  UnwindTableCollector collector;
  collector.AddOfApp(app, search);
  collector.AddOfFilesIn(search.binaries);
  collector.AddRemembered();
  return collector.TakeTables();
}

}  // namespace xprof
