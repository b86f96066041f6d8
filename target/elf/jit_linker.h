// Links the relocatable objects that a JIT compiler announces through GDB's interface.
#pragma once

#include <string>

#include "target/base/byte_source.h"

namespace xprof {

// Makes an executable of a relocatable ELF object whose sections have their run-time addresses, so that the
// unwinder and the host can treat it as any other binary. The code is taken from `memory`, where its calls
// are resolved. Empty when the bytes are no such object.
std::string LinkObject(std::string object, const ByteSource& memory);

}  // namespace xprof
