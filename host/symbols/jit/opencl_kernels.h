// Makes the code that OpenCL runtimes generate for the CPU look like the kernels that the user wrote.
#pragma once

#include <map>
#include <string>

#include "host/base/search_paths.h"
#include "host/result/image_symbols.h"
#include "target/format/records.h"

namespace xprof {

class FunctionTable;

bool IsPoclLibrary(const FunctionTable& functions);

// Marks the image as kernel code, and merges each kernel with the wrappers that the runtime put around it.
void UnwrapKernels(ImageSymbols& symbols);

// Gives each recorded program's lines their text, and the name of a .cl file with the same text. `sources`
// are by the file name that the line tables use.
void AdoptKernelSources(const std::map<std::string, SourceRecord>& sources, const SearchPaths& search,
                        SymbolsByIdentity& symbols);

}  // namespace xprof
