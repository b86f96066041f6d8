// Tells whether code that the app has brought ready-made has line tables.
#pragma once

#include <string>

namespace xprof::tracer {

// For a runtime's own binary, whatever its format. Those that have line tables hold an ELF file with them.
bool BinaryHasLines(const std::string& binary);
bool SpirvHasLines(const std::string& code);

}  // namespace xprof::tracer
