// The list of object files that a JIT compiler keeps for debuggers. The GDB manual describes it under "JIT
// Compilation Interface". No system calls.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"

namespace xprof {

// The ELF address of the list's descriptor in a runtime's library. Zero when it has none.
uint64_t FindJitDescriptor(const ByteSource& library);

// Calls `take` with the bytes of each listed object. The offsets of `memory` are run-time addresses. The
// process may change the list meanwhile, so the bytes may be anything.
void ReadJitObjects(const Arch& arch, const ByteSource& memory, uint64_t descriptor_address,
                    const std::function<void(const std::string& object)>& take);

}  // namespace xprof
