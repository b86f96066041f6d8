// The agent's ELF and CFI parsers, and the unwinder over them. The input is a binary, a bare table, and a
// stack.
#include <algorithm>

#include "target/unwind/link_object.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace {

using namespace xprof;

constexpr size_t kMaxFunctions = 16;

struct WholeFile final : CodeMap {
  bool Find(uint64_t address, CodeRegion& region) override {
    region = {0, module->file().size(), 0, 2, module};
    return region.Contains(address);
  }
  UnwindModule* module = nullptr;
};

void UnwindFromEachFunction(Architecture architecture, const std::string& input) {
  UnwindModule module(architecture, std::make_shared<MemorySource>(input));
  WholeFile code;
  code.module = &module;
  for (const CfiTable& table : module.tables()) {
    for (size_t index = 0; index < std::min(table.entries().size(), kMaxFunctions); ++index) {
      for (const uint64_t pc : {table.entries()[index].range().end - 1, table.entries()[index].range().end}) {
        Registers registers{pc, ~0U};
        StackMemory stack(0, input.data(), input.size());
        std::vector<Frame> frames;
        Unwind({architecture}, registers, stack, code, frames);
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string input(data, size);
  IdentityOf(MemorySource(input));
  LinkObject(input, MemorySource(input));
  for (const Architecture architecture : {Architecture::kX86_64, Architecture::kAarch64})
    UnwindFromEachFunction(architecture, input);
  for (const CfiTable::Flavor flavor : {CfiTable::Flavor::kEhFrame, CfiTable::Flavor::kDebugFrame}) {
    const CfiTable table(flavor, input, 0x1000);
    for (size_t index = 0; index < std::min(table.entries().size(), kMaxFunctions); ++index) {
      if (CfiRow row; table.FindRow(table.entries()[index].range().end - 1, row))
        Compact(row, Architecture::kX86_64);
    }
  }
  return 0;
}
