// AArch64, after Arm's procedure call standard (AAPCS64) and its DWARF and ELF supplements.
#include <elf.h>

#include "target/arch/aarch64/decoders.h"
#include "target/arch/arch.h"

namespace xprof {
namespace aarch64 {
namespace {

// x0 to x30 have their own numbers.
enum DwarfRegister : unsigned { kX28 = 28, kX29 = 29, kX30 = 30, kSp = 31, kVg = 46 };

constexpr unsigned kWordBytes = 8;

// Old C libraries have no names for this machine and its relocations.
constexpr uint16_t kElfMachine = 183;                                                         // EM_AARCH64
enum RelocationType : uint32_t { kAbs64 = 257, kAbs32 = 258, kPrel64 = 260, kPrel32 = 261 };  // R_AARCH64_*

constexpr MachineKind kMachines[] = {{"aarch64", kElfMachine}};

constexpr uint8_t kClearX29[] = {0x1d, 0x00, 0x80, 0xd2};       // mov x29, 0
constexpr uint8_t kPushX16AndX30[] = {0xf0, 0x7b, 0xbf, 0xa9};  // stp x16, x30, [sp, -16]!

constexpr uint8_t kSignalTrampoline[] = {
    0x68, 0x11, 0x80, 0xd2,  // mov x8, __NR_rt_sigreturn
    0x01, 0x00, 0x00, 0xd4,  // svc 0
};

// The kernel's struct sigcontext and perf_event both have x0 to x30, then sp, and then pc.
constexpr unsigned kX0ToSp[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12,   13,   14,   15,
                                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, kX28, kX29, kX30, kSp};

constexpr DataRelocation kDataRelocations[] = {
    {kAbs64, /*stored_bits=*/64, DataRelocation::Base::kAbsolute},
    {kAbs32, /*stored_bits=*/32, DataRelocation::Base::kAbsolute},
    {kPrel64, /*stored_bits=*/64, DataRelocation::Base::kPcRelative},
    {kPrel32, /*stored_bits=*/32, DataRelocation::Base::kPcRelative},
};

// The stack starts with the kernel's struct rt_sigframe: a siginfo, and then a ucontext.
constexpr SignalFrameLayout DescribeSignalFrame() {
  constexpr uint64_t kSiginfoBytes = 128;
  constexpr uint64_t kMcontextOffset = 176;
  constexpr uint64_t kFaultAddressBytes = 8;
  SignalFrameLayout frame;
  frame.trampoline = kSignalTrampoline;
  frame.first_instruction_bytes = 4;
  frame.registers_offset = kSiginfoBytes + kMcontextOffset + kFaultAddressBytes;
  frame.saved_registers = kX0ToSp;
  frame.pc_offset = frame.registers_offset + frame.saved_registers.size() * kWordBytes;
  return frame;
}

// A stub leaves the stack alone. The code for lazy binding, at the head of the PLT, pushes one pair.
// It is filled in place, because GCC 5 crashes when a constant expression assigns a struct that ends in
// padding.
constexpr void DescribePlt(PltLayout& plt) {
  plt.push = kPushX16AndX30;
  plt.pushed_bytes = 2 * kWordBytes;
  plt.most_bytes_after_push = 16;  // adrp, ldr, add, br
  plt.binder_omits_push = true;
}

// SVE's VG counts the 64-bit granules of a vector, which has 128 to 2048 bits.
constexpr VectorLengthRegister DescribeVectorLength() {
  VectorLengthRegister length;
  length.dwarf_number = kVg;
  length.least_value = 2;
  length.greatest_value = 32;
  return length;
}

// After asm_arm64.s and signal_arm64.go in Go's runtime package.
constexpr GoConventions DescribeGo() {
  GoConventions go;
  go.goroutine_register = kX28;
  go.pc_quantum = 4;
  go.cgo_call_with_frame.goroutine_offset = 0;
  go.cgo_call_with_frame.depth_offset = 8;
  go.cgo_call_without_frame = go.cgo_call_with_frame;
  go.earlier_callback_offset = 16;
  go.injected_link_bytes = 16;
  return go;
}

constexpr PerfRegisterMap DescribePerfRegisters() {
  PerfRegisterMap map;
  map.dwarf_numbers = kX0ToSp;
  map.pc_index = 32;             // PERF_REG_ARM64_PC
  map.vector_length_index = 46;  // PERF_REG_ARM64_VG, which only hardware events can give.
  map.sampled_mask = (uint64_t{1} << (map.pc_index + 1)) - 1;
  return map;
}

constexpr Arch DescribeArch() {
  constexpr unsigned kUsualAddressBits = 48;
  Arch arch;
  arch.machines = kMachines;
  arch.compat_machine.name = "arm";
  arch.compat_machine.elf_machine = EM_ARM;
  arch.elf_class = ELFCLASS64;
  arch.word_bytes = kWordBytes;

  arch.roles.sp = kSp;
  arch.roles.fp = kX29;
  arch.roles.return_address = kX30;
  arch.has_link_register = true;
  arch.stack_alignment_bytes = 16;
  arch.frame_record.is_at_top_of_frame = false;  // The standard lets it lie anywhere in the frame.
  arch.signal_frame = DescribeSignalFrame();
  DescribePlt(arch.plt);
  arch.vector_length = DescribeVectorLength();
  arch.go = DescribeGo();
  arch.assumed_code_address_mask = (uint64_t{1} << kUsualAddressBits) - 1;

  arch.instruction_alignment_bytes = 4;
  arch.clear_frame_pointer = kClearX29;
  arch.decode = Decode;
  arch.call_before = CallBefore;
  arch.jumps_to_start = JumpsToStart;

  arch.perf_registers = DescribePerfRegisters();
  arch.breakpoint.length_bytes = 4;
  arch.breakpoint.stepped_bytes = 4;  // The kernel single-steps over the instruction.
  arch.data_relocations = kDataRelocations;
  return arch;
}

}  // namespace

constexpr Arch kArch = DescribeArch();

}  // namespace aarch64
}  // namespace xprof
