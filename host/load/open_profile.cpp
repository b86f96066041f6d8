#include "host/load/open_profile.h"

#include "host/load/load_result.h"
#include "host/load/resolve_symbols.h"
#include "host/result/image_symbols.h"

namespace xprof {

Profile PeekAtProfile(const ResultDir& result) {
  Profile profile = LoadResult(result, Detail::kSums);
  BindSymbols(profile);
  return profile;
}

Profile OpenProfile(const ResultDir& result, const ImageStore& store, Detail detail) {
  Profile profile = LoadResult(result, detail);
  ResolveSymbols(profile, store, ImagesToResolve::kWithoutSymbols);
  BindSymbols(profile);
  return profile;
}

Profile ResolveProfile(const ResultDir& result, const ImageStore& store, Detail detail) {
  Profile profile = LoadResult(result, detail);
  ResolveSymbols(profile, store, ImagesToResolve::kAll);
  BindSymbols(profile);
  return profile;
}

void StoreSymbols(Profile& profile, const ResultDir& result) {
  WriteSymbols(result.SymbolsPath(), profile.symbols);
  profile.symbols_are_damaged = false;
  profile.size_bytes = result.SizeBytes();
}

}  // namespace xprof
