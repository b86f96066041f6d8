#include "target/inject/client/loaded_code.h"

#include <link.h>

#include <cstring>
#include <string>
#include <utility>

#include "target/arch/native.h"
#include "target/inject/client/forks.h"
#include "target/unwind/cfi_table.h"

// libgcc finds a function's entry in the .eh_frame that is already in memory, through the linker's index. No
// installed header declares it. `bases` gets three pointers.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* _Unwind_Find_FDE(void* address, void* bases);

namespace xprof {
namespace tracer {
namespace {

// A record of .eh_frame starts with its length. In a function's entry, the distance back to its CIE follows.
constexpr size_t kCfiFieldBytes = sizeof(uint32_t);

uint32_t CfiFieldAt(const char* place) {
  uint32_t value = 0;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// Empty for a record in the 64-bit format, which no linker puts into .eh_frame.
std::string CfiRecordAt(const char* record) {
  const uint32_t length = CfiFieldAt(record);
  if (length == UINT32_MAX) return {};
  return {record, kCfiFieldBytes + length};
}

// A table of only this function. Indexing a whole library would cost the app much time and memory.
CfiTable TableOfOneFunction(const char* entry) {
  const char* distance_field = entry + kCfiFieldBytes;
  std::string bytes = CfiRecordAt(distance_field - CfiFieldAt(distance_field));
  const size_t cie_bytes = bytes.size();
  bytes += CfiRecordAt(entry);

  const auto distance = static_cast<uint32_t>(cie_bytes + kCfiFieldBytes);
  if (bytes.size() >= distance + kCfiFieldBytes) std::memcpy(&bytes[distance], &distance, sizeof distance);

  // The entry names its function relative to its own address, so it must seem to lie where it really does.
  const uint64_t table_address = reinterpret_cast<uintptr_t>(entry) - cie_bytes;
  return {CfiTable::Flavor::kEhFrame, std::move(bytes), table_address, NativeArch().word_bytes};
}

bool IsInLoadedObject(uint64_t address) {
  const auto holds_address = [](dl_phdr_info* object, size_t /*size*/, void* wanted) {
    const uint64_t link_address = *static_cast<uint64_t*>(wanted) - object->dlpi_addr;
    for (size_t index = 0; index < object->dlpi_phnum; ++index) {
      const auto& segment = object->dlpi_phdr[index];
      if (segment.p_type == PT_LOAD && link_address - segment.p_vaddr < segment.p_memsz) return 1;
    }
    return 0;
  };
  return dl_iterate_phdr(holds_address, &address) != 0;
}

}  // namespace

uint64_t LibrariesVersion() {
  // Every object has the same counts, so the callback ends the iteration at the first.
  const auto read_counts = [](dl_phdr_info* object, size_t /*size*/, void* result) {
    *static_cast<uint64_t*>(result) = object->dlpi_adds + object->dlpi_subs;
    return 1;
  };

  uint64_t version = 0;
  const ForkDelay delay;
  dl_iterate_phdr(read_counts, &version);
  return version;
}

CompactRule RuleAtReturnAddress(uint64_t return_address) {
  // The call may be the last instruction of its function.
  const uint64_t inside = return_address - 1;
  const ForkDelay delay;
  if (!IsInLoadedObject(inside)) return {};

  void* bases[3] = {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in this process.
  const void* entry = _Unwind_Find_FDE(reinterpret_cast<void*>(inside), static_cast<void*>(bases));
  if (entry == nullptr) return {};

  const CfiTable table = TableOfOneFunction(static_cast<const char*>(entry));
  CfiRow row;
  if (!table.FindRow(inside, row)) return {};
  return Compact(row, NativeArch());
}

}  // namespace tracer
}  // namespace xprof
