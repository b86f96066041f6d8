// From a result directory to a profile with names: load the streams, resolve symbols, and bind them.
#pragma once

#include "host/load/bind_symbols.h"
#include "host/model/profile.h"
#include "host/result/result_dir.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// Resolves nothing. It is for a look at a result whose symbols are left for later.
Profile PeekAtProfile(const ResultDir& result);

// Resolves in memory whatever the result has no symbols for, and never writes to the result.
Profile OpenProfile(const ResultDir& result, const ImageStore& store, Detail detail = Detail::kEverySample);

// Resolves every image anew, but keeps the stored symbols of one whose binary is no longer to be had.
Profile ResolveProfile(const ResultDir& result, const ImageStore& store,
                       Detail detail = Detail::kEverySample);

// Replaces the result's symbols with the profile's, and updates what the profile says about the result.
void StoreSymbols(Profile& profile, const ResultDir& result);

}  // namespace xprof
