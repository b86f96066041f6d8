// RV64 with compressed instructions, after the RISC-V ELF psABI.
#include <elf.h>

#include "target/arch/arch.h"
#include "target/arch/riscv64/decoders.h"
#include "target/arch/riscv64/encoding.h"

namespace xprof {
namespace riscv64 {
namespace {

constexpr unsigned kWordBytes = 8;

// Old C libraries have no names for this machine and its relocations.
constexpr uint16_t kElfMachine = 243;  // EM_RISCV, which 32-bit programs have too.
enum RelocationType : uint32_t {       // R_RISCV_*
  k32 = 1,
  k64 = 2,
  kAdd8 = 33,
  kAdd16 = 34,
  kAdd32 = 35,
  kAdd64 = 36,
  kSub8 = 37,
  kSub16 = 38,
  kSub32 = 39,
  kSub64 = 40,
  kSub6 = 52,
  kSet6 = 53,
  kSet8 = 54,
  kSet16 = 55,
  kSet32 = 56,
  k32Pcrel = 57,
};

constexpr MachineKind kMachines[] = {{"riscv64", kElfMachine}};

constexpr uint8_t kClearS0[] = {0x01, 0x44};  // li s0, 0

constexpr uint8_t kSignalTrampoline[] = {
    0x93, 0x08, 0xb0, 0x08,  // li a7, __NR_rt_sigreturn
    0x73, 0x00, 0x00, 0x00,  // ecall
};

// The kernel's struct sigcontext and perf_event both have pc in the place of x0, and then x1 to x31.
constexpr unsigned kX1ToX31[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
constexpr unsigned kPcToX31[] = {kNoRegister, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                 16,          17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

constexpr DataRelocation kDataRelocations[] = {
    {k64, /*stored_bits=*/64, DataRelocation::Base::kAbsolute},
    {k32, /*stored_bits=*/32, DataRelocation::Base::kAbsolute},
    {kSet32, /*stored_bits=*/32, DataRelocation::Base::kAbsolute},
    {kSet16, /*stored_bits=*/16, DataRelocation::Base::kAbsolute},
    {kSet8, /*stored_bits=*/8, DataRelocation::Base::kAbsolute},
    {kSet6, /*stored_bits=*/6, DataRelocation::Base::kAbsolute},
    {k32Pcrel, /*stored_bits=*/32, DataRelocation::Base::kPcRelative},
    {kAdd64, /*stored_bits=*/64, DataRelocation::Base::kAdded},
    {kAdd32, /*stored_bits=*/32, DataRelocation::Base::kAdded},
    {kAdd16, /*stored_bits=*/16, DataRelocation::Base::kAdded},
    {kAdd8, /*stored_bits=*/8, DataRelocation::Base::kAdded},
    {kSub64, /*stored_bits=*/64, DataRelocation::Base::kSubtracted},
    {kSub32, /*stored_bits=*/32, DataRelocation::Base::kSubtracted},
    {kSub16, /*stored_bits=*/16, DataRelocation::Base::kSubtracted},
    {kSub8, /*stored_bits=*/8, DataRelocation::Base::kSubtracted},
    {kSub6, /*stored_bits=*/6, DataRelocation::Base::kSubtracted},
};

// The stack starts with the kernel's struct rt_sigframe: a siginfo, and then a ucontext.
constexpr SignalFrameLayout DescribeSignalFrame() {
  constexpr uint64_t kSiginfoBytes = 128;
  constexpr uint64_t kMcontextOffset = 176;
  SignalFrameLayout frame;
  frame.trampoline = kSignalTrampoline;
  frame.first_instruction_bytes = kFullBytes;
  frame.pc_offset = kSiginfoBytes + kMcontextOffset;
  frame.registers_offset = frame.pc_offset + kWordBytes;
  frame.saved_registers = kX1ToX31;
  return frame;
}

// The CSR vlenb counts the bytes of a vector. An application processor has at least 128 bits.
constexpr VectorLengthRegister DescribeVectorLength() {
  constexpr unsigned kFirstCsr = 4096;
  constexpr unsigned kVlenb = 0xc22;
  VectorLengthRegister length;
  length.dwarf_number = kFirstCsr + kVlenb;
  length.least_value = 16;
  length.greatest_value = 512;
  return length;
}

// After asm_riscv64.s, sys_linux_riscv64.s and signal_riscv64.go in Go's runtime package.
constexpr GoConventions DescribeGo() {
  GoConventions go;
  go.goroutine_register = kS11;
  go.pc_quantum = kFullBytes;
  go.saved_sp_register = kS2;
  go.cgo_call_with_frame.goroutine_offset = 0;
  go.cgo_call_with_frame.depth_offset = 8;
  go.cgo_call_without_frame = go.cgo_call_with_frame;
  go.earlier_callback_offset = 8;
  go.injected_link_bytes = 8;
  return go;
}

constexpr PerfRegisterMap DescribePerfRegisters() {
  PerfRegisterMap map;
  map.dwarf_numbers = kPcToX31;
  map.pc_index = 0;  // PERF_REG_RISCV_PC
  map.sampled_mask = (uint64_t{1} << map.dwarf_numbers.size()) - 1;
  return map;
}

// Nothing in the PLT touches the stack, so its layout is the default.
constexpr Arch DescribeArch() {
  Arch arch;
  arch.machines = kMachines;
  arch.elf_class = ELFCLASS64;
  arch.word_bytes = kWordBytes;

  arch.roles.sp = kSp;
  arch.roles.fp = kS0;
  arch.roles.return_address = kRa;
  arch.has_link_register = true;
  arch.stack_alignment_bytes = 16;
  // The frame pointer holds the caller's stack pointer, and the record lies just below.
  arch.frame_record.offset_from_fp = -2 * int64_t{kWordBytes};
  arch.frame_record.is_at_top_of_frame = true;
  arch.signal_frame = DescribeSignalFrame();
  arch.vector_length = DescribeVectorLength();
  arch.go = DescribeGo();

  arch.instruction_alignment_bytes = kShortBytes;
  arch.clear_frame_pointer = kClearS0;
  arch.decode = Decode;
  arch.call_before = CallBefore;
  arch.jumps_to_start = JumpsToStart;

  arch.perf_registers = DescribePerfRegisters();
  arch.breakpoint.length_bytes = kShortBytes;  // Linux 6.12 has no such breakpoints here.
  arch.data_relocations = kDataRelocations;
  return arch;
}

}  // namespace

constexpr Arch kArch = DescribeArch();

}  // namespace riscv64
}  // namespace xprof
