#include "host/symbols/jit/opencl_kernels.h"

#include <algorithm>

#include "target/base/text.h"

namespace xprof {
namespace {

// PoCL has _pocl_kernel_K_workgroup and others; Intel's vector variants are _ZGV..._K.
std::string KernelName(std::string name) {
  constexpr std::string_view kPocl = "_pocl_kernel_";
  if (name.starts_with("_ZGV") && Contains(name.substr(1), "_")) return name.substr(name.find('_', 1) + 1);
  if (!name.starts_with(kPocl)) return name;
  for (const std::string_view suffix : {"_workgroup", "_workgroup_fast"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name.substr(kPocl.size());
}

std::string FindFileWith(const std::string& text, const SearchPaths& search) {
  constexpr int kMaxEntries = 100000;
  int seen = 0;
  for (const auto& directories : {search.sources, search.binaries}) {
    for (const fs::path& directory : directories) {
      std::error_code error;
      for (fs::recursive_directory_iterator
               next(directory, fs::directory_options::skip_permission_denied, error),
           end;
           !error && next != end && ++seen < kMaxEntries; next.increment(error)) {
        const auto file = next->path().extension() == ".cl" ? FileSource::Open(next->path()) : nullptr;
        if (file && file->size() == text.size() && file->Read(0, file->size()) == text) return next->path();
      }
    }
  }
  return {};
}

}  // namespace

void UnwrapKernels(const ImageRecord& image, ImageSymbols& symbols) {
  if (!symbols.is_kernel_code && image.kind != ImageKind::kJit) return;
  symbols.is_kernel_code = true;
  std::vector<uint32_t> merged;
  std::map<std::string, uint32_t> by_name;
  for (FunctionSymbol& function : symbols.functions) {
    if (const std::string name = KernelName(function.name); name != function.name)
      function.name = function.full_name = name;
    merged.push_back(by_name.try_emplace(function.full_name, merged.size()).first->second);
    if (FunctionSymbol& first = symbols.functions[merged.back()]; first.file == 0) first.file = function.file;
  }
  for (CodeLocation& location : symbols.locations) {
    for (SourceSite& site : location.sites) site.function = merged[site.function];
    // OpenCL C has no recursion, so a kernel inside itself is the real one inside its wrapper.
    std::vector<SourceSite>& sites = location.sites;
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
      const std::string path = source.path.empty() ? FindFileWith(source.text, search) : source.path;
      file = {path.empty() ? source.name : path, source.text};
    }
  }
}

}  // namespace xprof
