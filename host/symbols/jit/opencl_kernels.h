// Makes the code that OpenCL runtimes generate look like the kernels that the user wrote.
#pragma once

#include <map>
#include <string>

#include "host/result/image_symbols.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// Drops the wrappers that a runtime puts around a kernel, and marks the image as kernel code if it is.
void UnwrapKernels(const ImageRecord& image, ImageSymbols& symbols);

// Gives each recorded program's lines their text, and the name of a .cl file with the same text.
void AdoptKernelSources(const std::map<std::string, SourceRecord>& sources, const SearchPaths& search,
                        SymbolsByIdentity& symbols);

}  // namespace xprof
