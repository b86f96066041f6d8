// list_instructions MACHINE FILE ADDRESS: prints xprof's listing of a file of raw code, for comparing it with
// objdump's on whole libraries. No profile would have samples in all of their functions.
#include <fmt/format.h>

#include <string>

#include "host/symbols/disassembly/disassembler.h"
#include "target/base/byte_source.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const auto file = argc == 4 ? xprof::FileSource::Open(argv[2]) : nullptr;
  if (!file) return 2;
  const xprof::CodeBlock block{.address = std::stoull(argv[3]), .bytes = file->Read(0, file->size())};
  for (const xprof::Instruction& instruction : xprof::Disassemble(argv[1], block, /*known_starts=*/{})) {
    fmt::print("{:x}\t{}\n", instruction.address, instruction.text);
  }
  return 0;
}
