#include "host/symbols/resolver.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/debug_files/other_symbols.h"
#include "host/symbols/debug_files/unpacked_debug.h"
#include "host/symbols/debug_files/unwind_tables.h"
#include "host/symbols/dwarf/debug_info.h"
#include "host/symbols/dwarf/folded_functions.h"
#include "host/symbols/elf/function_table.h"
#include "host/symbols/go/go_symbols.h"
#include "host/symbols/jit/opencl_kernels.h"
#include "host/symbols/linux/kernel_symbols.h"
#include "host/symbols/names/names.h"
#include "host/symbols/source_files.h"
#include "host/symbols/symbols_builder.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxCodeBlockBytes = 1 << 20;

// Null when the binary has its own debug data, or none is to be had.
std::unique_ptr<ElfFile> OpenDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search) {
  const bool has_dwarf = !binary.Contents(".debug_info").empty();
  std::unique_ptr<ElfFile> debug;
  if (!has_dwarf) debug = FindDebugFile(binary, binary_paths, search);
  if (!has_dwarf && !debug) debug = AskDebuginfod(binary.layout().build_id);
  if (binary.layout().is_64_bit) RememberUnwindTable(binary, debug ? *debug : binary);
  if (!has_dwarf && !debug) debug = ReadMiniDebugInfo(binary);
  return binary.layout().is_64_bit ? Unpacked(std::move(debug)) : std::move(debug);
}

class ElfResolver {
 public:
  // `debug` may be the binary itself.
  ElfResolver(const ElfFile& binary, const ElfFile& debug, const std::vector<fs::path>& paths,
              const SearchPaths& search, ImageSymbols& symbols)
      : binary_(binary),
        symbols_(symbols),
        functions_(binary, &debug != &binary ? &debug : nullptr),
        debug_info_(debug, paths, search),
        go_symbols_(GoSymbols::Open(binary)),
        folds_(binary, debug, functions_, debug_info_),
        builder_(symbols) {}

  // Returns the files whose text a report may show.
  std::set<uint32_t> Resolve(const WantedOffsets& wanted) {
    std::vector<uint64_t> addresses;
    for (const auto& [offset, is_sampled] : wanted) {
      uint64_t address = 0;
      if (!binary_.layout().OffsetToAddress(offset, address)) continue;
      symbols_.locations.push_back({offset, address});
      addresses.push_back(address);
    }
    std::ranges::sort(addresses);
    const std::vector<DebugPoint> points = debug_info_.Describe(addresses);
    for (CodeLocation& location : symbols_.locations) {
      const auto index = std::ranges::lower_bound(addresses, location.address) - addresses.begin();
      ResolveLocation(location, points[index], wanted.at(location.offset));
    }
    if (!folds_by_name_.empty()) {
      for (CodeLocation& location : symbols_.locations) AddFoldedCalls(location);
    }
    symbols_.debug_problem = debug_info_.problem();
    symbols_.is_kernel_code = functions_.HasNameStartingWith("_pocl_kernel_");
    return shown_files_;
  }

 private:
  void ResolveLocation(CodeLocation& location, DebugPoint point, bool is_sampled) {
    FunctionExtent extent = functions_.Find(location.address);
    std::optional<GoSymbols::Description> in_go;
    if (point.scope == nullptr && go_symbols_) in_go = go_symbols_->Describe(location.address);
    const Fold* fold = nullptr;
    if (in_go) {
      point = in_go->point;
      if (extent.name.empty()) extent = {in_go->function, "", in_go->function.start};
    } else {
      fold = FindFold(location.address, point, extent);
    }
    location.sites = builder_.Sites(point, extent, fold);

    shown_files_.insert(location.sites.front().file);
    if (!is_sampled) return;
    for (const SourceSite& site : location.sites) shown_files_.insert(site.file);
    if (!stored_blocks_.insert(extent.range.start).second) return;
    const uint64_t size = std::min(extent.range.end - extent.range.start, kMaxCodeBlockBytes);
    CodeBlock block{extent.range.start, binary_.ReadAtAddress(extent.range.start, size)};
    const AddressRange stored{block.address, block.address + block.bytes.size()};
    builder_.AddCode(std::move(block),
                     in_go ? go_symbols_->LinesIn(stored) : debug_info_.LinesIn(stored, location.address));
  }

  const Fold* FindFold(uint64_t address, const DebugPoint& point, const FunctionExtent& extent) {
    // The debug data knows which function a cold part belongs to.
    const DebugScope* function = point.OutermostScope();
    const Fold* fold =
        folds_.Find(function != nullptr ? function->start : extent.range.start, address, point);
    if (fold == nullptr || !seen_folds_.insert(fold).second) return fold;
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
      if (const FoldedFunction* meant = fold.Meant(*callee))
        location.calls.push_back(builder_.CallOf(fold, *meant, *callee));
    }
  }

  const ElfFile& binary_;
  ImageSymbols& symbols_;
  FunctionTable functions_;
  DebugInfo debug_info_;
  std::unique_ptr<GoSymbols> go_symbols_;
  FoldFinder folds_;
  SymbolsBuilder builder_;
  std::set<const Fold*> seen_folds_;
  std::multimap<std::string, const Fold*> folds_by_name_;
  std::set<uint64_t> stored_blocks_;
  std::set<uint32_t> shown_files_;
};

void ResolveElf(const ImageRecord& image, const FoundImage& found, const WantedOffsets& wanted,
                const SearchPaths& search, ImageSymbols& symbols) {
  const ElfFile binary(found.file);
  symbols.is_beyond_debug_files = !CanHaveDebugFile(binary);
  if (binary.elf() == nullptr) {
    symbols.problem = "it is not a little-endian ELF file";
    return;
  }
  symbols.architecture = ArchitectureName(binary.layout().machine);
  // Nothing lies beside a copy in the cache.
  std::vector<fs::path> paths = {image.path};
  if (!found.is_copy && found.path != image.path) paths.insert(paths.begin(), found.path);
  const std::unique_ptr<ElfFile> debug = OpenDebugFile(binary, paths, search);
  if (debug && !debug->path().empty()) paths.insert(paths.begin(), debug->path());

  const std::set<uint32_t> shown_files =
      ElfResolver(binary, debug ? *debug : binary, paths, search, symbols).Resolve(wanted);
  struct stat status {};
  if (!found.is_copy) fstat(found.file->fd(), &status);
  for (const uint32_t file : shown_files) LoadSource(symbols.files[file], search.sources, status.st_mtime);
  UnwrapKernels(image, symbols);
}

}  // namespace

ImageSymbols ResolveGenerated(const GeneratedFunctionRecord& function, const std::string& architecture,
                              const WantedOffsets& wanted, const SearchPaths& search) {
  const FunctionName names = Demangle(function.name);
  const uint32_t file = function.source_file.empty() ? 0 : 1;
  ImageSymbols symbols{"",
                       architecture,
                       "",
                       {{}, {function.source_file}},
                       {{names.name, names.full_name, function.name, file, function.address}}};
  LoadSource(symbols.files[1], search.sources, 0);
  CodeBlock& block = symbols.code.emplace_back(CodeBlock{function.address, function.code});
  for (const GeneratedLine& row : function.lines) block.lines.push_back({row.offset, file, row.line});
  std::ranges::stable_sort(block.lines, {}, &LineRow::distance);
  for (const auto& [offset, is_sampled] : wanted) {
    symbols.locations.push_back(
        {offset, function.address + offset, {{0, file, block.LineAt(function.address + offset).line}}});
  }
  return symbols;
}

ImageSymbols ResolveImage(const ImageRecord& image, const WantedOffsets& wanted, const ImageStore& store) {
  ImageSymbols symbols{image.identity};
  const FoundImage found = store.Find(image);
  if (!found.file) {
    symbols.problem = store.WhyMissing(image, found);
  } else if (image.kind == ImageKind::kKernel) {
    ResolveKernel(*found.file, wanted, symbols);
  } else {
    ResolveElf(image, found, wanted, store.paths(), symbols);
  }
  return symbols;
}

}  // namespace xprof
