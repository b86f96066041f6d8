// The agent's ELF and CFI parsers, and the unwinder over them. The input is a binary, a bare table, and a
// stack.
#include <algorithm>
#include <cstdlib>

#include "target/arch/arch.h"
#include "target/elf/elf_layout.h"
#include "target/elf/identity.h"
#include "target/elf/jit_linker.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace {

using namespace xprof;

constexpr size_t kMaxFunctions = 16;

struct WholeFile final : CodeMap {
  bool Find(uint64_t address, CodeRegion& region) override {
    region = {0, module->data().file().size(), 0, 2, module};
    return region.Contains(address);
  }
  UnwindModule* module = nullptr;
};

// The ends of the first functions, and places all over the file, which mostly have no unwind data.
std::vector<uint64_t> PlacesToStart(const UnwindModule& module) {
  constexpr uint64_t kScatteredPlaces = 8;
  std::vector<uint64_t> places;
  for (const CfiTable& table : module.data().tables()) {
    for (size_t index = 0; index < std::min(table.entries().size(), kMaxFunctions); ++index) {
      places.push_back(table.entries()[index].range().end - 1);
      places.push_back(table.entries()[index].range().end);
    }
  }
  for (uint64_t index = 0; index < kScatteredPlaces; ++index)
    places.push_back(index * module.data().file().size() / kScatteredPlaces);
  return places;
}

void UnwindFromEachPlace(const Arch* arch, const std::string& input) {
  UnwindModule module(*arch, std::make_shared<MemorySource>(input));
  WholeFile code;
  code.module = &module;
  for (const uint64_t pc : PlacesToStart(module)) {
    const Registers registers{pc, ~0U};
    StackMemory stack(0, input.data(), input.size());
    std::vector<Frame> frames;
    Unwind({arch}, registers, stack, code, frames);
    const bool starts_at_pc = !frames.empty() && frames[0].offset == pc && !frames[0].is_return;
    if (!starts_at_pc) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string input(data, size);
  IdentityOf(MemorySource(input));
  LinkObject(input, MemorySource(input));
  // A binary is read as code of its own instruction set, and any other input as code of each.
  const Arch* own_arch = FindArchByElfMachine(ReadElfLayout(MemorySource(input)).machine);
  for (const Arch* arch : AllArchs()) {
    if (own_arch == nullptr || arch == own_arch) UnwindFromEachPlace(arch, input);
  }
  for (const CfiTable::Flavor flavor : {CfiTable::Flavor::kEhFrame, CfiTable::Flavor::kDebugFrame}) {
    const CfiTable table(flavor, input, /*section_address=*/0x1000, NativeArch().word_bytes);
    for (size_t index = 0; index < std::min(table.entries().size(), kMaxFunctions); ++index) {
      if (CfiRow row; table.FindRow(table.entries()[index].range().end - 1, row)) Compact(row, NativeArch());
    }
  }
  return 0;
}
