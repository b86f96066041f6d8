#include "host/symbols/jit/opencl_kernels.h"

#include <optional>
#include <string_view>
#include <vector>

#include "host/symbols/elf/function_table.h"
#include "host/symbols/names/names.h"
#include "target/base/byte_source.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr std::string_view kPoclPrefix = "_pocl_kernel_";

// The kernel K, for a name that a runtime has derived from it. Any other name comes back as it is.
std::string KernelName(std::string name) {
  // Intel's vector variants are _ZGV..._K.
  const size_t separator = name.find('_', 1);
  if (name.starts_with("_ZGV") && separator != std::string::npos) return name.substr(separator + 1);

  // PoCL has _pocl_kernel_K, with or without one of these suffixes.
  if (!name.starts_with(kPoclPrefix)) return name;
  name.erase(0, kPoclPrefix.size());
  for (const std::string_view suffix : {"_workgroup", "_workgroup_fast"}) {
    if (name.ends_with(suffix)) name.erase(name.size() - suffix.size());
  }
  return name;
}

// Returns, for each function, the index of the first that now has its name.
std::vector<uint32_t> RenameToKernels(std::vector<FunctionSymbol>& functions) {
  std::vector<uint32_t> first_namesakes;
  std::map<std::string, uint32_t> first_by_name;
  for (uint32_t index = 0; index < functions.size(); ++index) {
    FunctionSymbol& function = functions[index];
    const std::string kernel = KernelName(function.name);
    if (kernel != function.name) {
      function.name = Demangle(kernel).name;
      function.full_name = Demangle(kernel).full_name;
      if (IsMangled(kernel)) function.linkage_name = kernel;
    }

    const uint32_t first = first_by_name.try_emplace(function.full_name, index).first->second;
    first_namesakes.push_back(first);
    if (functions[first].file == kUnknownFile) functions[first].file = function.file;
  }
  return first_namesakes;
}

bool IsKernelFileWith(const fs::path& path, const std::string& text) {
  if (path.extension() != ".cl") return false;
  const auto file = FileSource::Open(path);
  return file && file->size() == text.size() && file->Read(0, file->size()) == text;
}

std::optional<fs::path> FindKernelFileWith(const std::string& text, const SearchPaths& search) {
  constexpr int kMaxEntries = 100000;  // A search directory may be a whole home.
  std::vector<fs::path> directories = search.sources;
  directories.insert(directories.end(), search.binaries.begin(), search.binaries.end());

  int entry_count = 0;
  for (const fs::path& directory : directories) {
    std::error_code error;
    fs::recursive_directory_iterator next(directory, fs::directory_options::skip_permission_denied, error);
    while (!error && next != end(next)) {
      ++entry_count;
      if (entry_count >= kMaxEntries) return std::nullopt;
      if (IsKernelFileWith(next->path(), text)) return next->path();
      next.increment(error);
    }
  }
  return std::nullopt;
}

}  // namespace

bool IsPoclLibrary(const FunctionTable& functions) { return functions.HasNameStartingWith(kPoclPrefix); }

void UnwrapKernels(ImageSymbols& symbols) {
  symbols.is_kernel_code = true;
  const std::vector<uint32_t> first_namesakes = RenameToKernels(symbols.functions);
  for (CodeLocation& location : symbols.locations) {
    std::vector<SourceSite>& sites = location.sites;
    for (SourceSite& site : sites) site.function = first_namesakes[site.function];
    // OpenCL C has no recursion, so a kernel inside itself is the real one inside its wrapper.
    while (sites.size() > 1 && sites[0].function == sites[1].function) sites.erase(sites.begin());
  }
}

void AdoptKernelSources(const std::map<std::string, SourceRecord>& sources, const SearchPaths& search,
                        SymbolsByIdentity& symbols) {
  for (auto& [identity, image] : symbols) {
    for (SourceFile& file : image.files) {
      const auto found = sources.find(BaseName(file.path));
      if (found == sources.end()) continue;
      const SourceRecord& source = found->second;
      std::string path = source.path;
      if (path.empty()) path = FindKernelFileWith(source.text, search).value_or(source.name);
      file = {.path = path, .text = source.text};
    }
  }
}

}  // namespace xprof
