// x86-64, after the System V psABI for AMD64. Knights Corner (k1om) has other vector instructions, but the
// same calls and frames.
#include <elf.h>

#include "target/arch/arch.h"
#include "target/arch/x86_64/decoders.h"

namespace xprof {
namespace x86_64 {
namespace {

// clang-format off
enum DwarfRegister : unsigned {
  kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp,
  kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15,
  kRip,
};
// clang-format on

constexpr unsigned kWordBytes = 8;
constexpr uint16_t kElfMachineK1om = 181;  // EM_K10M, which old C libraries lack.

constexpr MachineKind kMachines[] = {
    {"x86_64", EM_X86_64},
    {"k1om", kElfMachineK1om, "the MPSS SDK"},
};

constexpr uint8_t kClearRbp[] = {0x31, 0xed};  // xor %ebp, %ebp
constexpr uint8_t kPushRbp[] = {0x55};         // push %rbp

constexpr uint8_t kSignalTrampoline[] = {
    0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00,  // mov $__NR_rt_sigreturn, %rax
    0x0f, 0x05,                                // syscall
};

// The start of the kernel's struct sigcontext. The next word is rip.
constexpr unsigned kSigcontextRegisters[] = {kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15,
                                             kRdi, kRsi, kRbp, kRbx, kRdx, kRax, kRcx, kRsp};

// clang-format off
constexpr unsigned kPerfRegisters[] = {
    kRax, kRbx, kRcx, kRdx, kRsi, kRdi, kRbp, kRsp, kRip,
    kNoRegister,                                                                   // flags
    kNoRegister, kNoRegister, kNoRegister, kNoRegister, kNoRegister, kNoRegister,  // cs ss ds es fs gs
    kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15,
};
// clang-format on

constexpr DataRelocation kDataRelocations[] = {
    {R_X86_64_64, /*stored_bits=*/64, DataRelocation::Base::kAbsolute},
    {R_X86_64_32, /*stored_bits=*/32, DataRelocation::Base::kAbsolute},
    {R_X86_64_PC64, /*stored_bits=*/64, DataRelocation::Base::kPcRelative},
    {R_X86_64_PC32, /*stored_bits=*/32, DataRelocation::Base::kPcRelative},
};

// The handler's return has popped the first word of struct rt_sigframe, so the stack starts with a ucontext.
constexpr SignalFrameLayout DescribeSignalFrame() {
  constexpr uint64_t kMcontextOffset = 40;  // After uc_flags, uc_link and uc_stack.
  SignalFrameLayout frame;
  frame.trampoline = kSignalTrampoline;
  frame.first_instruction_bytes = 7;
  frame.registers_offset = kMcontextOffset;
  frame.saved_registers = kSigcontextRegisters;
  frame.pc_offset = kMcontextOffset + frame.saved_registers.size() * kWordBytes;
  return frame;
}

// After asm_amd64.s in Go's runtime package.
constexpr GoConventions DescribeGo() {
  GoConventions go;
  go.goroutine_register = kR14;
  go.pc_quantum = 1;
  // asmcgocall has had a frame since Go 1.21, when its slots moved too.
  go.cgo_call_with_frame.goroutine_offset = 8;
  go.cgo_call_with_frame.depth_offset = 0;
  go.cgo_call_without_frame.goroutine_offset = 48;
  go.cgo_call_without_frame.depth_offset = 40;
  go.earlier_callback_offset = 0;
  return go;
}

constexpr PerfRegisterMap DescribePerfRegisters() {
  constexpr uint64_t kRaxToRip = 0x0001ff;
  constexpr uint64_t kR8ToR15 = 0xff0000;
  PerfRegisterMap map;
  map.sampled_mask = kRaxToRip | kR8ToR15;
  map.dwarf_numbers = kPerfRegisters;
  map.pc_index = 8;  // PERF_REG_X86_IP
  return map;
}

constexpr VsyscallPage::Function kVsyscalls[] = {
    {0x000, "vgettimeofday"}, {0x400, "vtime"}, {0x800, "vgetcpu"}};

// After arch/x86/kernel/vmlinux.lds.S of Linux 2.6.38, which puts the readers of the clock sources behind the
// first function.
constexpr VsyscallPage DescribeVsyscallPage() {
  VsyscallPage page;
  page.address = 0xffffffffff600000;
  page.size_bytes = 4096;
  page.functions = kVsyscalls;
  page.helpers_name = "vread";
  return page;
}

constexpr Arch DescribeArch() {
  Arch arch;
  arch.machines = kMachines;
  arch.compat_machine.name = "i686";
  arch.compat_machine.elf_machine = EM_386;
  arch.elf_class = ELFCLASS64;
  arch.word_bytes = kWordBytes;

  arch.roles.sp = kRsp;
  arch.roles.fp = kRbp;
  arch.roles.return_address = kRip;
  arch.has_link_register = false;
  arch.stack_alignment_bytes = 16;
  arch.frame_record.is_at_top_of_frame = true;
  arch.signal_frame = DescribeSignalFrame();
  arch.plt.most_pushed_words = 2;  // The index of a relocation, and a pointer to the loader's data.
  arch.go = DescribeGo();

  arch.instruction_alignment_bytes = 1;
  arch.clear_frame_pointer = kClearRbp;
  arch.push_frame_pointer = kPushRbp;
  arch.decode = Decode;
  arch.call_before = CallBefore;
  arch.jumps_to_start = JumpsToStart;

  arch.perf_registers = DescribePerfRegisters();
  arch.breakpoint.length_bytes = kWordBytes;  // The kernel asks for sizeof(long).
  arch.breakpoint.stepped_bytes = 0;
  arch.vsyscall_page = DescribeVsyscallPage();
  arch.data_relocations = kDataRelocations;
  return arch;
}

}  // namespace

constexpr Arch kArch = DescribeArch();

}  // namespace x86_64
}  // namespace xprof
