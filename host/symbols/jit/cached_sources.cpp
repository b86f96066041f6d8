#include "host/symbols/jit/cached_sources.h"

#include <optional>
#include <set>

#include "host/symbols/store/cache.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The name comes from the target, and becomes that of a file here. So it must be the one that the text
// deserves.
bool IsNamedAfterItsText(const SourceRecord& source) {
  constexpr size_t kHashDigits = 12;
  return source.name ==
         kRecordedSourcePrefix + ContentHash(MemorySource(source.text)).substr(0, kHashDigits) + ".cl";
}

std::optional<SourceRecord> FindCachedSource(const Cache& cache, const std::string& name) {
  const auto file = cache.Open(CacheShelf::kKernelSources, name);
  SourceRecord source;
  if (file == nullptr || !DecodeRecord(file->Read(0, file->size()), source)) return std::nullopt;
  if (source.name != name || !IsNamedAfterItsText(source)) return std::nullopt;
  return source;
}

}  // namespace

void ShareKernelSourcesWithOtherRuns(const SymbolsByIdentity& symbols,
                                     std::map<std::string, SourceRecord>& sources) {
  std::set<std::string> missing;
  for (const auto& [identity, image] : symbols) {
    for (const SourceFile& file : image.files) {
      const std::string name = BaseName(file.path);
      const bool is_recorded_name = name.starts_with(kRecordedSourcePrefix) && name.ends_with(".cl");
      if (is_recorded_name && file.text.empty() && !sources.contains(name)) missing.insert(name);
    }
  }
  if (sources.empty() && missing.empty()) return;

  Cache cache;
  for (const auto& [name, source] : sources) {
    if (!IsNamedAfterItsText(source) || cache.Open(CacheShelf::kKernelSources, name) != nullptr) continue;
    cache.Store(CacheShelf::kKernelSources, name, MemorySource(EncodeRecord(source)));
  }
  for (const std::string& name : missing) {
    if (std::optional<SourceRecord> source = FindCachedSource(cache, name))
      sources[name] = std::move(*source);
  }
}

}  // namespace xprof
