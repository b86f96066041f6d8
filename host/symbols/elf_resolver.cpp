#include "host/symbols/elf_resolver.h"

#include <sys/stat.h>

#include <algorithm>
#include <iterator>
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
#include "host/symbols/sampled_code.h"
#include "host/symbols/source_files.h"
#include "host/symbols/symbols_builder.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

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
    std::vector<uint64_t> sampled;
    for (const auto& [file_offset, is_sampled] : wanted) {
      uint64_t elf_address = 0;
      if (!binary_.layout().OffsetToAddress(file_offset, elf_address)) continue;
      symbols_.locations.push_back({.offset = file_offset, .address = elf_address});
      addresses_.push_back(elf_address);
      if (is_sampled) sampled.push_back(elf_address);
    }
    std::ranges::sort(sampled);
    std::ranges::sort(addresses_);

    const KnownFunctions known{.table = functions_,
                               .go = go_symbols_.get(),
                               .has_debug_data = debug_info_.HasUnits() || go_symbols_ != nullptr};
    SampledCode code = ReadSampledCode(binary_, known, sampled, addresses_);
    AddFurtherLocations(code);
    points_ = debug_info_.Describe(addresses_);
    for (CodeLocation& location : symbols_.locations) {
      const bool is_in_sampled_code = std::ranges::binary_search(sampled, location.address) ||
                                      code.further_addresses.contains(location.address);
      ResolveLocation(location, is_in_sampled_code);
    }
    for (SampledCode::Part& part : code.parts) StoreCode(std::move(part));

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
  const DebugPoint& PointAt(uint64_t address) const {
    return points_[std::ranges::lower_bound(addresses_, address) - addresses_.begin()];
  }

  // Zero for an address that is not in the file.
  uint64_t OffsetOf(uint64_t elf_address) const {
    uint64_t file_offset = 0;
    uint64_t available = 0;
    return binary_.layout().AddressToOffset(elf_address, file_offset, available) ? file_offset : 0;
  }

  void AddFurtherLocations(const SampledCode& code) {
    for (CodeLocation& location : symbols_.locations) {
      const auto holder = code.held_up_by.find(location.address);
      if (holder != code.held_up_by.end()) location.held_up_by = OffsetOf(holder->second);
    }

    std::vector<uint64_t> further;
    std::ranges::set_difference(code.further_addresses, addresses_, std::back_inserter(further));
    for (const uint64_t address : further) {
      symbols_.locations.push_back({.offset = OffsetOf(address), .address = address});
      addresses_.push_back(address);
    }
    std::ranges::sort(addresses_);
    std::ranges::sort(symbols_.locations, {}, &CodeLocation::offset);
  }

  // Nothing where DWARF describes the address, and for other languages.
  std::optional<GoSymbols::Description> DescribeInGo(uint64_t address) const {
    if (PointAt(address).scope != nullptr || !go_symbols_) return std::nullopt;
    return go_symbols_->Describe(address);
  }

  void ResolveLocation(CodeLocation& location, bool shows_inlined_files) {
    const DebugPoint& point = PointAt(location.address);
    FunctionExtent extent = functions_.Find(location.address);
    const std::optional<GoSymbols::Description> in_go = DescribeInGo(location.address);
    if (in_go) {
      if (extent.name.empty()) extent = {.range = in_go->function, .own_start = in_go->function.start};
      location.sites = builder_.Sites(in_go->point, extent, /*fold=*/nullptr);
    } else {
      location.sites = builder_.Sites(point, extent, FindFold(location.address, point, extent));
    }

    shown_files_.insert(location.sites.front().file);
    if (!shows_inlined_files) return;
    for (const SourceSite& site : location.sites) shown_files_.insert(site.file);
  }

  void StoreCode(SampledCode::Part part) {
    const uint64_t described = part.address_in_unit;
    const AddressRange stored{part.block.address, part.block.address + part.block.bytes.size()};
    const std::vector<DebugLine> lines =
        DescribeInGo(described) ? go_symbols_->LinesIn(stored) : debug_info_.LinesIn(stored, described);
    part.block.unoptimized_by = debug_info_.UnoptimizedBy(described, PointAt(described).OutermostScope());
    builder_.AddCode(std::move(part.block), lines);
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
  std::vector<uint64_t> addresses_;  // Of all locations, sorted.
  std::vector<DebugPoint> points_;   // One for each of those.
  std::set<const Fold*> seen_folds_;
  std::multimap<std::string, const Fold*> folds_by_name_;  // By each name that a caller may use.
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
