// What only the host needs of an instruction set, to name and show its code. It adds to the table in arch.h,
// and each folder here defines it in host.cpp. The agent has none of this, so it may use C++20 and libraries.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "target/arch/host_decoder.h"
#include "target/arch/list.h"

namespace xprof {

// The bytes of a binary at an ELF address. It gives fewer where the segment ends, and none outside one.
using ReadCode = std::function<std::string(uint64_t address, uint64_t size)>;

// A stub of the procedure linkage table (PLT), through which a binary calls a function of another.
struct PltStub {
  uint64_t start = 0;
  uint64_t end = 0;
  // The address of the pointer that it jumps through. The relocation of that pointer names the function.
  std::optional<uint64_t> slot;
};

// Any function may be null. xprof then does without: it shows raw bytes, or leaves stubs unnamed.
struct HostArch {
  std::unique_ptr<InstructionDecoder> (*make_decoder)() = nullptr;
  // Whether its CPUs are known to finish the instruction that they wait for before they take an interrupt.
  bool samples_skid = false;

  // The stub that holds `address`, in the PLT section that starts at `section_start`.
  std::optional<PltStub> (*find_plt_stub)(const ReadCode& read, uint64_t section_start,
                                          uint64_t address) = nullptr;

  // Where the function at `address` jumps to, if its `code` does nothing else. GCC leaves such a function
  // behind when it folds two whose code is the same.
  std::optional<uint64_t> (*target_of_lone_jump)(const std::string& code, uint64_t address) = nullptr;
  uint64_t most_lone_jump_bytes = 0;

  // The bits of a function symbol's value that are its address.
  uint64_t symbol_address_mask = ~uint64_t{0};

  // For all but the first of `Arch::machines`, if this table does not serve them.
  const HostArch* other_machines = nullptr;
};

// kHostArch serves `Arch::machines`, and kCompatHostArch serves `Arch::compat_machine`.
#define XPROF_DECLARE_HOST_ARCH(isa)     \
  namespace isa {                        \
  extern const HostArch kHostArch;       \
  extern const HostArch kCompatHostArch; \
  }
XPROF_FOR_EACH_ARCH(XPROF_DECLARE_HOST_ARCH)
#undef XPROF_DECLARE_HOST_ARCH

// A machine that xprof does not know gets the default table. `name` is as ArchitectureName gives it.
const HostArch& HostArchNamed(const std::string& name);
const HostArch& HostArchOf(uint16_t elf_machine);
// Null for a machine that has none.
std::unique_ptr<InstructionDecoder> MakeDecoder(const std::string& machine_name);

}  // namespace xprof
