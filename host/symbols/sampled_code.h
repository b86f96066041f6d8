// Reads the machine code of a binary's sampled functions, and learns what a report could not from the bytes
// alone: the names of what they call, their cold parts, and which further instructions need source lines.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <unordered_map>
#include <vector>

#include "host/result/image_symbols.h"
#include "host/symbols/elf/elf_file.h"
#include "host/symbols/elf/function_table.h"
#include "host/symbols/go/go_symbols.h"

namespace xprof {

// All addresses are ELF addresses.
struct SampledCode {
  struct Part {
    CodeBlock block;               // Still without its lines.
    uint64_t address_in_unit = 0;  // One of `further_addresses` or of the samples, by which to find those.
  };

  std::deque<Part> parts;
  // For each sampled address in code that could be decoded, the one to charge for it.
  std::unordered_map<uint64_t, uint64_t> held_up_by;
  // Those, and the controls of each loop that a stack passes through.
  std::set<uint64_t> further_addresses;
};

// What is known of a binary's functions.
struct KnownFunctions {
  FunctionTable& table;
  GoSymbols* go = nullptr;  // Null for other languages.
  // Without debug data, nothing can be known to be inlined. A report then finds loops and skid from the bytes
  // alone, and they are not worked out here.
  bool has_debug_data = false;
};

// Both lists are sorted. `in_stacks` has the sampled addresses too.
SampledCode ReadSampledCode(const ElfFile& binary, const KnownFunctions& functions,
                            const std::vector<uint64_t>& sampled, const std::vector<uint64_t>& in_stacks);

}  // namespace xprof
