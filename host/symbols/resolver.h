// Resolves the sampled addresses of one image, each once.
#pragma once

#include <cstdint>
#include <map>

#include "host/result/image_symbols.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// Offsets as in CodeLocation, each with whether a sample was taken there, and not only passed through.
using WantedOffsets = std::map<uint64_t, bool>;

ImageSymbols ResolveGenerated(const GeneratedFunctionRecord& function, const std::string& architecture,
                              const WantedOffsets& wanted, const SearchPaths& search);
ImageSymbols ResolveImage(const ImageRecord& image, const WantedOffsets& wanted, const ImageStore& store);

}  // namespace xprof
