// An app may keep the binary of an OpenCL program that it built under xprof, as PyOpenCL does. In a later run
// that binary's line tables name a source which the tracer never gets to see. The host's cache has it.
#pragma once

#include <map>
#include <string>

#include "host/result/image_symbols.h"
#include "target/format/code.h"

namespace xprof {

// Puts this run's sources into the cache, and adds to them those that the symbols name and the cache has.
void ShareKernelSourcesWithOtherRuns(const SymbolsByIdentity& symbols,
                                     std::map<std::string, SourceRecord>& sources);

}  // namespace xprof
