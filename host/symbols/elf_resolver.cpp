#include "host/symbols/elf_resolver.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/debug_files/debuginfod.h"
#include "host/symbols/debug_files/mini_debug_info.h"
#include "host/symbols/debug_files/unpacked_debug.h"
#include "host/symbols/debug_files/unwind_tables.h"
#include "host/symbols/dwarf/debug_info.h"
#include "host/symbols/dwarf/folded_functions.h"
#include "host/symbols/go/go_symbols.h"
#include "host/symbols/names/names.h"
#include "host/symbols/source_files.h"
#include "host/symbols/symbols_builder.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxCodeBlockBytes = 1 << 20;  // docs/result-format.md states this limit.

// Null when the binary has its own debug data, or none is to be had.
std::unique_ptr<ElfFile> OpenDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search) {
  const bool has_own_dwarf = !binary.Contents(".debug_info").empty();
  if (has_own_dwarf) {
    RememberUnwindTable(binary, /*debug=*/binary);
    return nullptr;
  }

  std::unique_ptr<ElfFile> debug = FindDebugFile(binary, binary_paths, search);
  if (!debug) debug = AskDebuginfod(binary.layout().build_id);
  RememberUnwindTable(binary, debug ? *debug : binary);
  if (!debug) debug = ReadMiniDebugInfo(binary);
  return debug ? Unpacked(std::move(debug)) : nullptr;
}

// Fills in the locations of one binary, and the functions, files and code that they refer to.
class LocationResolver {
 public:
  // `debug` may be the binary itself. `paths` are where the two lie, here and on the target.
  LocationResolver(const ElfFile& binary, const ElfFile& debug, const std::vector<fs::path>& paths,
                   const SearchPaths& search, ImageSymbols& symbols)
      : binary_(binary),
        symbols_(symbols),
        functions_(binary, &debug != &binary ? &debug : nullptr),
        debug_info_(debug, paths, search),
        go_symbols_(GoSymbols::Open(binary)),
        folds_(binary, debug, functions_, debug_info_),
        builder_(symbols) {}

  void Resolve(const WantedOffsets& wanted) {
    std::vector<uint64_t> addresses;
    for (const auto& [file_offset, is_sampled] : wanted) {
      uint64_t elf_address = 0;
      if (!binary_.layout().OffsetToAddress(file_offset, elf_address)) continue;
      symbols_.locations.push_back({.offset = file_offset, .address = elf_address});
      addresses.push_back(elf_address);
    }

    std::ranges::sort(addresses);
    const std::vector<DebugPoint> points = debug_info_.Describe(addresses);
    for (CodeLocation& location : symbols_.locations) {
      const auto index = std::ranges::lower_bound(addresses, location.address) - addresses.begin();
      ResolveLocation(location, points[index], /*is_sampled=*/wanted.at(location.offset));
    }

    // A caller may come before the function that it calls, so this waits until all folds are known.
    if (!folds_by_name_.empty()) {
      for (CodeLocation& location : symbols_.locations) AddFoldedCalls(location);
    }
    symbols_.debug_problem = debug_info_.problem();
  }

  const FunctionTable& functions() const { return functions_; }
  // The files whose text a report may show.
  const std::set<uint32_t>& shown_files() const { return shown_files_; }

 private:
  void ResolveLocation(CodeLocation& location, const DebugPoint& point, bool is_sampled) {
    FunctionExtent extent = functions_.Find(location.address);
    std::optional<GoSymbols::Description> in_go;
    if (point.scope == nullptr && go_symbols_) in_go = go_symbols_->Describe(location.address);

    if (in_go) {
      if (extent.name.empty()) extent = {.range = in_go->function, .own_start = in_go->function.start};
      location.sites = builder_.Sites(in_go->point, extent, /*fold=*/nullptr);
    } else {
      location.sites = builder_.Sites(point, extent, FindFold(location.address, point, extent));
    }

    shown_files_.insert(location.sites.front().file);
    if (!is_sampled) return;
    for (const SourceSite& site : location.sites) shown_files_.insert(site.file);

    const bool is_new_block = stored_blocks_.insert(extent.range.start).second;
    if (!is_new_block) return;
    const uint64_t size = std::min(extent.range.end - extent.range.start, kMaxCodeBlockBytes);
    CodeBlock block{.address = extent.range.start, .bytes = binary_.ReadAtAddress(extent.range.start, size)};
    const AddressRange stored{block.address, block.address + block.bytes.size()};
    const std::vector<DebugLine> lines =
        in_go ? go_symbols_->LinesIn(stored) : debug_info_.LinesIn(stored, location.address);
    builder_.AddCode(std::move(block), lines);
    // The assembly view shows the source of every instruction, also of those without samples.
    for (const LineRow& row : symbols_.code.back().lines) shown_files_.insert(row.file);
  }

  // Null unless several functions share the code at the address.
  const Fold* FindFold(uint64_t address, const DebugPoint& point, const FunctionExtent& extent) {
    // The debug data knows which function a cold part belongs to.
    const DebugScope* function = point.OutermostScope();
    const uint64_t start = function != nullptr ? function->start : extent.range.start;
    const Fold* fold = folds_.Find(start, address, point);
    if (fold == nullptr) return nullptr;

    const bool is_new = seen_folds_.insert(fold).second;
    if (!is_new) return fold;
    for (const FoldedFunction& folded : fold->functions) {
      folds_by_name_.emplace(folded.name, fold);
      if (IsMangled(folded.name)) folds_by_name_.emplace(Demangle(folded.name).name, fold);
    }
    return fold;
  }

  void AddFoldedCalls(CodeLocation& location) {
    // Folded callers may have called different functions, and the debug data speaks for only one of them.
    if (symbols_.functions[location.sites.front().function].is_folded) return;
    const DebugScope* callee = debug_info_.CalleeAt(location.address);
    if (callee == nullptr) return;

    const auto [first, last] = folds_by_name_.equal_range(callee->name());
    for (auto entry = first; entry != last; ++entry) {
      const Fold& fold = *entry->second;
      const FoldedFunction* meant = fold.Meant(*callee);
      if (meant != nullptr) location.calls.push_back(builder_.CallOf(fold, *meant, *callee));
    }
  }

  const ElfFile& binary_;
  ImageSymbols& symbols_;
  FunctionTable functions_;
  DebugInfo debug_info_;
  std::unique_ptr<GoSymbols> go_symbols_;  // Null for other languages.
  FoldFinder folds_;
  SymbolsBuilder builder_;
  std::set<const Fold*> seen_folds_;
  std::multimap<std::string, const Fold*> folds_by_name_;  // By each name that a caller may use.
  std::set<uint64_t> stored_blocks_;                       // By their start.
  std::set<uint32_t> shown_files_;
};

// Nothing for a copy, whose time says nothing of the build.
std::optional<time_t> BuildTimeOf(const FoundImage& found) {
  struct stat status {};
  if (found.is_copy || fstat(found.file->fd(), &status) != 0) return std::nullopt;
  return status.st_mtime;
}

}  // namespace

void ResolveElf(const ResolveRequest& request, ImageSymbols& symbols, const RefineSymbols& refine) {
  const FoundImage& found = request.found;
  const ElfFile binary(found.file);
  symbols.is_beyond_debug_files = !CanHaveDebugFile(binary);
  if (binary.elf() == nullptr) {
    symbols.problem = "it is not a little-endian ELF file";
    return;
  }
  symbols.architecture = ArchitectureName(binary.layout().machine);

  // Related files are looked for beside each of these. Nothing lies beside a copy in the cache.
  std::vector<fs::path> paths = {request.image.path};
  if (!found.is_copy && found.path != request.image.path) paths.insert(paths.begin(), found.path);
  const std::unique_ptr<ElfFile> debug = OpenDebugFile(binary, paths, request.search);
  if (debug && !debug->path().empty()) paths.insert(paths.begin(), debug->path());

  LocationResolver resolver(binary, debug ? *debug : binary, paths, request.search, symbols);
  resolver.Resolve(request.wanted);

  const std::optional<time_t> build_time = BuildTimeOf(found);
  for (const uint32_t file : resolver.shown_files()) {
    LoadSource(symbols.files[file], request.search.sources, build_time);
  }
  if (refine) refine(resolver.functions());
}

}  // namespace xprof
