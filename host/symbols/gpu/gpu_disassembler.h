// The instructions of Intel's GPUs. Their text comes from Intel's own assembler, iga64.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/symbols/disassembly/disassembler.h"

namespace xprof {

struct GraphicsVersion {
  uint32_t major = 0;
  uint32_t minor = 0;
};

// For ImageSymbols::architecture, as in "intel-gpu-xe2".
std::string GpuArchitectureName(GraphicsVersion version);
bool IsGpuArchitecture(const std::string& architecture);

struct GpuListing {
  std::vector<Instruction> instructions;
  std::string why_bytes;  // What to tell the user if they appear as bytes.
};

// `block` is a whole kernel.
GpuListing DisassembleGpuKernel(const std::string& architecture, const CodeBlock& block);

}  // namespace xprof
