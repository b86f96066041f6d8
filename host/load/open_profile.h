// From a result directory to a profile with names.
#pragma once

#include "host/model/profile.h"
#include "host/symbols/image_store.h"

namespace xprof {

// Resolves nothing: for a look at a result whose symbols are left for later.
Profile PeekAtProfile(const ResultDir& result);

// Resolves in memory whatever the result has no symbols for, and never writes to it.
Profile OpenProfile(const ResultDir& result, const ImageStore& store, Detail detail = Detail::kEverySample);

// Resolves every image anew, but keeps the stored symbols of one whose binary is no longer to be had.
Profile ResolveProfile(const ResultDir& result, const ImageStore& store,
                       Detail detail = Detail::kEverySample);
void StoreSymbols(Profile& profile, const ResultDir& result);

// Gives every frame its sites, from the profile's symbols.
void BindSymbols(Profile& profile);
// Extends the charged frames to stacks that were added since.
void ChargeKernelCallers(Profile& profile);

}  // namespace xprof
