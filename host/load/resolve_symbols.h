// Looks up the symbols that a profile's frames need, in the binaries and their debug data.
#pragma once

#include <cstdint>

#include "host/model/profile.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

enum class ImagesToResolve : uint8_t {
  kWithoutSymbols,
  kAll,  // An image keeps its stored symbols where those are better, as when its binary is gone.
};

// Adds to Profile::symbols, with one thread for each core. The symbols must not be bound yet.
void ResolveSymbols(Profile& profile, const ImageStore& store, ImagesToResolve which);

}  // namespace xprof
