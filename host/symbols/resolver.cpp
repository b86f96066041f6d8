#include "host/symbols/resolver.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "host/symbols/debug_file.h"
#include "host/symbols/debug_info.h"
#include "host/symbols/function_table.h"
#include "host/symbols/kernel_symbols.h"
#include "host/symbols/names.h"
#include "host/symbols/opencl_kernels.h"
#include "host/symbols/other_symbols.h"
#include "host/symbols/source_files.h"
#include "host/symbols/unpacked_debug.h"
#include "host/symbols/unwind_tables.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxCodeBlockBytes = 1 << 20;

// Gives functions and files their indexes. All copies of a function, inlined or cloned, become one.
class SymbolsBuilder {
 public:
  explicit SymbolsBuilder(ImageSymbols& symbols) : symbols_(symbols) { symbols_.files.emplace_back(); }

  std::vector<SourceSite> Sites(const DebugPoint& point, const FunctionExtent& extent) {
    std::vector<SourceSite> sites;
    SourcePlace place = point.place;
    const DebugScope* scope = point.scope;
    for (; scope != nullptr && scope->caller != nullptr; place = scope->call, scope = scope->caller) {
      sites.push_back({FunctionOf(*scope, nullptr), File(place.file), place.line});
    }
    const bool is_described =
        scope != nullptr && !(scope->linkage_name.empty() && scope->qualified_name.empty());
    sites.push_back({is_described ? FunctionOf(*scope, &extent) : FunctionOf(extent, place), File(place.file),
                     place.line});
    std::ranges::reverse(sites);
    return sites;
  }

  uint32_t File(const std::string* path) {
    if (path == nullptr) return 0;
    const auto [entry, is_new] = files_.try_emplace(*path, symbols_.files.size());
    if (is_new) symbols_.files.push_back({*path});
    return entry->second;
  }

 private:
  uint32_t FunctionOf(const DebugScope& scope, const FunctionExtent* extent) {
    const auto [known, is_new_scope] = by_scope_.try_emplace(&scope);
    if (!is_new_scope) return known->second;
    const std::string& own_name = scope.linkage_name.empty() ? scope.qualified_name : scope.linkage_name;
    const FunctionName names = Demangle(own_name.empty() ? "[Unknown]" : own_name);
    const uint32_t file = File(scope.declaration.file);
    // Lambdas, and templates of local types, share a name and a line with others. Only their symbols tell
    // them apart.
    const bool is_ambiguous = extent != nullptr && scope.linkage_name.empty() &&
                              extent->name.starts_with("_Z") && Demangle(extent->name).name != names.name;
    if (is_ambiguous) return known->second = FunctionOf(*extent, scope.declaration);
    const std::string key = fmt::format("{}\n{}:{}", names.full_name, file,
                                        scope.linkage_name.empty() ? scope.declaration.line : 0);
    known->second = Intern(key, {names.name, names.full_name, own_name, file, scope.start});
    if (extent == nullptr || extent->name.empty() || !has_symbol_.insert(known->second).second)
      return known->second;
    // A symbol has the parameters of a static function, and the public name of a C library's.
    FunctionSymbol& function = symbols_.functions[known->second];
    function.start_address = extent->own_start;
    if (scope.linkage_name.empty()) {
      FunctionName symbol_names = Demangle(extent->name);
      function = {std::move(symbol_names.name), std::move(symbol_names.full_name), extent->name, file,
                  extent->own_start};
    }
    return known->second;
  }

  uint32_t FunctionOf(const FunctionExtent& extent, const SourcePlace& place) {
    const std::string key = std::to_string(extent.own_start);
    if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
    const std::string name = extent.name.empty() ? fmt::format("func@{:#x}", extent.own_start) : extent.name;
    const FunctionName names =
        Demangle(name.substr(0, name.ends_with("@plt") ? name.size() - 4 : name.size()));
    const std::string suffix = name.ends_with("@plt") ? "@plt" : "";
    return Intern(key, {names.name + suffix, names.full_name + suffix, name, File(place.file),
                        extent.own_start, !extent.name.empty()});
  }

  uint32_t Intern(const std::string& key, FunctionSymbol function) {
    const auto [entry, is_new] = by_key_.try_emplace(key, symbols_.functions.size());
    if (is_new) symbols_.functions.push_back(std::move(function));
    return entry->second;
  }

  ImageSymbols& symbols_;
  std::unordered_map<std::string, uint32_t> files_;
  std::unordered_map<std::string, uint32_t> by_key_;
  std::unordered_map<const DebugScope*, uint32_t> by_scope_;
  std::set<uint32_t> has_symbol_;
};

CodeBlock ReadCode(const ElfFile& binary, DebugInfo& debug_info, AddressRange range, uint64_t sampled,
                   SymbolsBuilder& builder) {
  CodeBlock block{range.start,
                  binary.ReadAtAddress(range.start, std::min(range.end - range.start, kMaxCodeBlockBytes))};
  for (const DebugLine& row : debug_info.LinesIn({range.start, range.start + block.bytes.size()}, sampled)) {
    const LineRow line{row.address - range.start, builder.File(row.place.file), row.place.line};
    const bool repeats =
        !block.lines.empty() && block.lines.back().file == line.file && block.lines.back().line == line.line;
    if (!repeats) block.lines.push_back(line);
  }
  return block;
}

void ResolveElf(const ImageRecord& image, const FoundImage& found, const WantedOffsets& wanted,
                const SearchPaths& search, ImageSymbols& symbols) {
  const ElfFile binary(found.file);
  if (binary.elf() == nullptr) {
    symbols.problem = "it is not a 64-bit ELF file";
    return;
  }
  symbols.architecture = ArchitectureName(binary.layout().machine);
  const bool has_dwarf = binary.layout().FindSection(".debug_info") != nullptr;
  std::unique_ptr<ElfFile> debug =
      has_dwarf ? nullptr : FindDebugFile(binary, {found.path, image.path}, search);
  if (!has_dwarf && !debug) debug = AskDebuginfod(binary.layout().build_id);
  RememberUnwindTable(binary, debug ? *debug : binary);
  if (!has_dwarf && !debug) debug = ReadMiniDebugInfo(binary);
  debug = Unpacked(std::move(debug));
  FunctionTable functions(binary,
                          debug ? std::vector<const ElfFile*>{debug.get()} : std::vector<const ElfFile*>{});
  DebugInfo debug_info(debug ? debug->elf() : binary.elf());

  std::vector<uint64_t> addresses;
  for (const auto& entry : wanted) {
    uint64_t address = 0;
    if (!binary.layout().OffsetToAddress(entry.first, address)) continue;
    symbols.locations.push_back({entry.first, address, {}});
    addresses.push_back(address);
  }
  std::ranges::sort(addresses);
  const std::vector<DebugPoint> points = debug_info.Describe(addresses);

  SymbolsBuilder builder(symbols);
  std::set<uint64_t> stored_blocks;
  std::set<uint32_t> shown_files;
  for (CodeLocation& location : symbols.locations) {
    const FunctionExtent extent = functions.Find(location.address);
    location.sites = builder.Sites(
        points[std::ranges::lower_bound(addresses, location.address) - addresses.begin()], extent);
    shown_files.insert(location.sites.front().file);
    if (!wanted.at(location.offset)) continue;
    for (const SourceSite& site : location.sites) shown_files.insert(site.file);
    if (stored_blocks.insert(extent.range.start).second) {
      symbols.code.push_back(ReadCode(binary, debug_info, extent.range, location.address, builder));
    }
  }
  struct stat status {};
  if (!found.is_copy) fstat(found.file->fd(), &status);
  for (const uint32_t file : shown_files) LoadSource(symbols.files[file], search.sources, status.st_mtime);
  symbols.is_kernel_code = functions.HasNameStartingWith("_pocl_kernel_");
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
    symbols.problem =
        found.mismatch.empty() ? "it was not found" : found.mismatch.string() + " is another build";
  } else if (image.kind == ImageKind::kKernel) {
    ResolveKernel(*found.file, wanted, symbols);
  } else {
    ResolveElf(image, found, wanted, store.paths(), symbols);
  }
  return symbols;
}

}  // namespace xprof
