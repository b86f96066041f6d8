// All that differs between instruction sets, as one constant table for each. Code outside this folder asks
// the table for a fact, and never asks which instruction set it has. Every table exists on every machine, so
// a host can unwind any target's stacks. See native.h for what only the running machine's own set can do, and
// host.h for what only the host needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/arch/array_view.h"
#include "target/arch/instruction.h"
#include "target/arch/list.h"
#include "target/arch/registers.h"
#include "target/base/byte_source.h"
#include "target/base/bytes.h"

namespace xprof {

// A kind of machine, as the kernel and ELF know it. Several kinds may share one instruction set's table.
struct MachineKind {
  const char* name = "";  // As `uname -m` prints it.
  uint16_t elf_machine = 0;
  // What its compiler comes with, as in "the MPSS SDK". Null where Debian has a cross compiler.
  const char* sdk = nullptr;
};

// A frame record is two words: the caller's frame pointer, and above it the return address.
struct FrameRecordLayout {
  int64_t offset_from_fp = 0;
  // If so, the caller's stack pointer is just above the record. If not, that address is only its least value.
  bool is_at_top_of_frame = false;
};

// What the kernel puts on the stack for a signal handler, and the code to which the handler returns.
struct SignalFrameLayout {
  MachineCode trampoline;  // Two instructions, which make the system call rt_sigreturn.
  uint64_t first_instruction_bytes = 0;
  // The offsets count from the stack pointer in the trampoline.
  uint64_t registers_offset = 0;
  ArrayView<unsigned> saved_registers;  // The DWARF number of each word there.
  uint64_t pc_offset = 0;
};

// What the procedure linkage table (PLT) puts on the stack when it binds a function lazily.
struct PltLayout {
  // Unless this is zero, the return address is searched for under at most so many words, and the other fields
  // do not apply.
  unsigned most_pushed_words = 0;
  // The one instruction in the PLT that moves the stack pointer, if there is any.
  MachineCode push;
  int32_t pushed_bytes = 0;
  uint64_t most_bytes_after_push = 0;  // Until the jump that leaves the PLT.
  // The unwind data of glibc's lazy binder has the pushed words above its frame instead of in it.
  bool binder_omits_push = false;
};

// The register that tells how long a scalable vector is. The size of a frame may depend on it.
struct VectorLengthRegister {
  unsigned dwarf_number = kNoRegister;
  // A CPU has one of the powers of two in this range.
  uint64_t least_value = 0;
  uint64_t greatest_value = 0;
};

// Where runtime.asmcgocall keeps the goroutine and the depth of its stack, from the stack pointer.
struct CgoCallSlots {
  uint64_t goroutine_offset = 0;
  uint64_t depth_offset = 0;
};

struct GoConventions {
  unsigned goroutine_register = kNoRegister;
  // The unit, in bytes, in which the function table counts code. A release that uses shorter instructions
  // counts in those.
  uint8_t pc_quantum = 0;
  // Where Go keeps no frame pointers, its calls of the vDSO keep the goroutine's stack pointer in this
  // register.
  unsigned saved_sp_register = kNoRegister;
  // By whether this release of Go gives runtime.asmcgocall a frame of its own.
  CgoCallSlots cgo_call_with_frame;
  CgoCallSlots cgo_call_without_frame;
  // Where runtime.cgocallback keeps the stack pointer of the callback before it, from its own.
  uint64_t earlier_callback_offset = 0;
  // How far a signal handler lowers the stack pointer to save the link register when it injects a call.
  uint64_t injected_link_bytes = 0;

  bool has_frame_pointers() const { return saved_sp_register == kNoRegister; }
};

// perf_event numbers registers in its own way, in the kernel's asm/perf_regs.h. Such a number is an index
// here, and a bit of sample_regs_user.
struct PerfRegisterMap {
  uint64_t sampled_mask = 0;  // The registers that xprof asks for.
  ArrayView<unsigned> dwarf_numbers;
  unsigned pc_index = kNoRegister;
  unsigned vector_length_index = kNoRegister;

  // kNoRegister unless `Registers::values` has a place for it.
  unsigned DwarfNumberOf(unsigned index) const {
    return index < dwarf_numbers.size() ? dwarf_numbers[index] : kNoRegister;
  }
};

// A hardware breakpoint on an instruction, as perf_event sets one.
struct BreakpointFacts {
  uint64_t length_bytes = 0;  // The only bp_len that the kernel takes.
  // How far past the breakpoint a thread may stand while the kernel handles the hit.
  uint64_t stepped_bytes = 0;
};

// A kind of ELF relocation that stores a symbol's value plus an addend.
struct DataRelocation {
  enum class Base : uint8_t {
    kAbsolute,    // It stores that sum.
    kPcRelative,  // It stores the sum less its own address.
    // Where the linker may shorten code, a distance is the work of two relocations.
    kAdded,       // It adds the sum to what is there.
    kSubtracted,  // It subtracts the sum from what is there.
  };
  uint32_t type;
  unsigned stored_bits;
  Base base;
};

// A page of the kernel's code that every process has at one address, with no ELF header and no symbols.
struct VsyscallPage {
  struct Function {
    uint64_t offset;
    const char* name;
  };
  uint64_t address = 0;  // Zero where there is no such page.
  uint64_t size_bytes = 0;
  ArrayView<Function> functions;
  // What to call the code between the first function and the second.
  const char* helpers_name = "";
};

struct Arch {
  // The first is the one that the instruction set is named after.
  ArrayView<MachineKind> machines;
  // The 32-bit programs that its kernels may run too. Their stacks are not unwound.
  MachineKind compat_machine;
  uint8_t elf_class = 0;
  unsigned word_bytes = 0;

  // Calls and frames.
  RegisterRoles roles;
  // If so, a call leaves the return address in that register. If not, a call pushes it.
  bool has_link_register = false;
  unsigned stack_alignment_bytes = 0;  // At a call.
  FrameRecordLayout frame_record;
  SignalFrameLayout signal_frame;
  PltLayout plt;
  VectorLengthRegister vector_length;
  GoConventions go;
  // Clears the pointer-authentication bits of a return address from a machine that cannot be asked for its
  // own mask, as in an imported recording.
  uint64_t assumed_code_address_mask = ~uint64_t{0};

  // Instructions.
  unsigned instruction_alignment_bytes = 0;
  MachineCode clear_frame_pointer;  // How the ABI marks the outermost frame.
  MachineCode push_frame_pointer;   // How a prologue starts. It is needed only without a link register.
  // Decodes the first instruction of `code`.
  FrameInstruction (*decode)(ByteReader code) = nullptr;
  // Decodes the call, if any, that ends at a file offset.
  CallSite (*call_before)(const ByteSource& file, uint64_t return_offset) = nullptr;
  // Whether a function's code may jump or branch back to its first instruction.
  bool (*jumps_to_start)(const std::string& code) = nullptr;

  // The kernel and the linker.
  PerfRegisterMap perf_registers;
  BreakpointFacts breakpoint;
  VsyscallPage vsyscall_page;
  ArrayView<DataRelocation> data_relocations;  // The kinds that debug and unwind tables use.

  const char* name() const { return machines[0].name; }
  // What a call puts on the stack.
  int32_t call_pushed_bytes() const { return has_link_register ? 0 : static_cast<int32_t>(word_bytes); }
};

#define XPROF_DECLARE_ARCH(isa) \
  namespace isa {               \
  extern const Arch kArch;      \
  }
XPROF_FOR_EACH_ARCH(XPROF_DECLARE_ARCH)
#undef XPROF_DECLARE_ARCH

// The instruction set of the running program.
inline const Arch& NativeArch() { return XPROF_NATIVE_ARCH::kArch; }

ArrayView<const Arch*> AllArchs();

// Each of these gives null for a machine that xprof does not support. Names are those of `uname -m`.
const Arch* FindArchByName(const std::string& name);
const Arch* FindArchByElfMachine(uint16_t elf_machine);
const MachineKind* FindMachineKind(const std::string& name);

// The instruction sets' own names, and then those of the other machines that share their tables.
std::vector<std::string> SupportedMachineNames();

// What messages and results call an ELF machine, supported or not. For a supported one it is `uname -m`.
std::string ArchitectureName(uint16_t elf_machine);

}  // namespace xprof
