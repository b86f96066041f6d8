#include "host/symbols/jit/generated_function.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "host/symbols/names/names.h"
#include "host/symbols/source_files.h"

namespace xprof {

ImageSymbols ResolveGenerated(const GeneratedFunctionRecord& function, const std::string& architecture,
                              const WantedOffsets& wanted, const SearchPaths& search) {
  constexpr uint32_t kOwnFile = 1;
  ImageSymbols symbols{.architecture = architecture, .files = {SourceFile(), {.path = function.source_file}}};
  LoadSource(symbols.files[kOwnFile], search.sources, /*build_time=*/std::nullopt);
  const uint32_t file = function.source_file.empty() ? kUnknownFile : kOwnFile;

  const FunctionName names = Demangle(function.name);
  symbols.functions.push_back({.name = names.name,
                               .full_name = names.full_name,
                               .linkage_name = function.name,
                               .file = file,
                               .start_address = function.address});

  CodeBlock block{.address = function.address, .bytes = function.code};
  for (const GeneratedLine& row : function.lines) {
    block.lines.push_back({.distance = row.offset, .file = file, .line = row.line});
  }
  std::ranges::stable_sort(block.lines, {}, &LineRow::distance);

  for (const auto& [offset, is_sampled] : wanted) {
    const uint64_t address = function.address + offset;
    const SourceSite site{.function = 0, .file = file, .line = block.LineAt(address).line};
    symbols.locations.push_back({.offset = offset, .address = address, .sites = {site}});
  }
  symbols.code.push_back(std::move(block));
  return symbols;
}

}  // namespace xprof
