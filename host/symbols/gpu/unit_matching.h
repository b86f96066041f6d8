// Finds out which unit of a GPU's debug data is for which kernel. A kernel with the wrong unit would show the
// lines of another, so one that is in doubt gets none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "target/unwind/address_range.h"

namespace xprof {

// As the sections and symbols of its module have it.
struct GpuKernel {
  std::string name;              // The linker's.
  AddressRange range;            // Of its section, which ends in padding.
  uint64_t end_of_function = 0;  // Where that padding starts.
  uint64_t file_offset = 0;
};

// As a unit has it.
struct DescribedKernel {
  std::string name;
  AddressRange range;  // It starts at zero if the driver has not relocated the unit.
};

// Gives the index of a unit by that of a kernel. Both lists are in the order of the file.
//
// A unit goes by its address, or else by its name. A SYCL kernel's unit has a demangled name, whose spelling
// depends on the compiler. So as a last resort units go by their order, if all else that is known agrees with
// it.
std::map<size_t, size_t> MatchKernelsWithUnits(const std::vector<GpuKernel>& kernels,
                                               const std::vector<DescribedKernel>& units);

}  // namespace xprof
