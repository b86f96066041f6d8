#include "drivers/files/running_kernel.h"

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {

// A line reads "ffffffff81000000 T _text". The type is t for code and w for a weak symbol, in either case.
std::string CodeSymbolsIn(const std::string& kallsyms) {
  std::string kept;
  size_t start = 0;
  size_t end = kallsyms.find('\n');
  while (end != std::string::npos) {
    const size_t space = kallsyms.find(' ', start);
    const char type = space < end ? kallsyms[space + 1] : '\0';
    const bool is_code = type == 't' || type == 'T' || type == 'w' || type == 'W';
    const bool has_address = kallsyms.find_first_not_of('0', start) < space;
    if (is_code && has_address) kept.append(kallsyms, start, end + 1 - start);

    start = end + 1;
    end = kallsyms.find('\n', start);
  }
  return kept;
}

bool CanReadKernelSymbols() {
  // The kernel takes tens of milliseconds to print them all.
  constexpr size_t kProbedBytes = size_t{64} << 10;
  return !CodeSymbolsIn(ReadSmallFile("/proc/kallsyms", kProbedBytes)).empty();
}

std::string ReadKernelSymbols() {
  constexpr size_t kMostBytes = size_t{128} << 20;
  return CodeSymbolsIn(ReadSmallFile("/proc/kallsyms", kMostBytes));
}

// The build id does not suffice: each boot, and each module loaded, puts code at new addresses.
std::string ReadKernelIdentity() {
  if (!CanReadKernelSymbols()) return {};

  std::string placement = ReadSmallFile("/proc/sys/kernel/random/boot_id") + ReadSmallFile("/proc/version");
  for (const std::string& line : Split(ReadSmallFile("/proc/modules"), '\n')) {
    const std::string name = line.substr(0, line.find(' '));
    const std::string address = Between(line + " ", " 0x", " ");
    placement += name + address;
  }
  return "k" + FindBuildId(ReadSmallFile("/sys/kernel/notes")) + ContentHash(MemorySource(placement));
}

}  // namespace xprof
