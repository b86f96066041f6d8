#include "drivers/tracee/tracee_registers.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "drivers/tracee/blocked_syscall.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// Indexes into the kernel's user_pt_regs or user_regs_struct.
#if defined(__aarch64__)
constexpr size_t kWordCount = 34;
constexpr size_t kPc = 32;
constexpr size_t kSp = 31;
constexpr size_t kResult = 0;
constexpr size_t kNumber = 8;
constexpr size_t kArguments[] = {0, 1, 2, 3, 4, 5};
constexpr uint64_t kInstructionBytes = 4;
constexpr uint64_t kSystemCallSet = 0x404;  // NT_ARM_SYSTEM_CALL
constexpr long kProcessVmReadv = 270;
#else
constexpr size_t kWordCount = 27;
constexpr size_t kPc = 16;
constexpr size_t kSp = 19;
constexpr size_t kResult = 10;
constexpr size_t kNumber = 10;
constexpr size_t kPendingNumber = 15;  // orig_rax
constexpr size_t kArguments[] = {14, 13, 12, 7, 9, 8};
constexpr uint64_t kInstructionBytes = 2;
constexpr long kProcessVmReadv = 310;
#endif

bool Transfer(int request, pid_t tid, uint64_t set, const void* data, size_t size) {
  iovec buffer{const_cast<void*>(data), size};
  return Ptrace(request, tid, set, reinterpret_cast<uint64_t>(&buffer)) == 0 && buffer.iov_len == size;
}

// Stops at the first page that is not mapped.
ssize_t ReadUpTo(pid_t tid, uint64_t address, void* data, size_t size) {
  static bool has_vm_readv = true;  // Linux 3.2; containers may refuse it too.
  if (has_vm_readv) {
    const iovec local{data, size};
    const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = syscall(kProcessVmReadv, tid, &local, 1, &remote, 1, 0);
    if (count >= 0 || errno == EFAULT || errno == ESRCH) return count;
    has_vm_readv = errno != ENOSYS;
  }
  const UniqueFd memory(open(ProcPath(tid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  return memory ? pread(memory.get(), data, size, static_cast<off_t>(address)) : -1;
}

}  // namespace

long Ptrace(int request, pid_t tid, uint64_t address, uint64_t data) {
  return syscall(SYS_ptrace, request, tid, address, data);
}

bool TraceeRegisters::Load(pid_t tid) {
  tid_ = tid;
  return Transfer(kPtraceGetRegisterSet, tid, kGeneralRegisterSet, words_.data(), 8 * kWordCount);
}

void TraceeRegisters::Store() const {
  Transfer(kPtraceSetRegisterSet, tid_, kGeneralRegisterSet, words_.data(), 8 * kWordCount);
}

uint64_t TraceeRegisters::pc() const { return words_[kPc]; }
uint64_t TraceeRegisters::sp() const { return words_[kSp]; }
int64_t TraceeRegisters::result() const { return static_cast<int64_t>(words_[kResult]); }

void TraceeRegisters::SetCall(const SystemCall& call) {
  SetArguments(call);
  SetPendingNumber(call.number);
}

void TraceeRegisters::SkipCall(int64_t result) {
  SetPendingNumber(-1);
  words_[kResult] = static_cast<uint64_t>(result);
}

void TraceeRegisters::SetResult(const SystemCall& original, int64_t result) {
  SetArguments(original);
  words_[kNumber] = static_cast<uint64_t>(original.number);
  words_[kResult] = static_cast<uint64_t>(result);
}

void TraceeRegisters::Reissue(const SystemCall& call) {
  SetArguments(call);
  words_[kNumber] = static_cast<uint64_t>(call.number);
  words_[kPc] -= kInstructionBytes;
  SetPendingNumber(-1);  // Or the kernel might prepare a restart of its own.
}

void TraceeRegisters::SetArguments(const SystemCall& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) words_[kArguments[i]] = call.arguments[i];
}

SystemCall TraceeRegisters::call() const {
  SystemCall call;
#if defined(__aarch64__)
  call.number = static_cast<long>(words_[kNumber]);
#else
  call.number = static_cast<long>(words_[kPendingNumber]);
#endif
  for (size_t i = 0; i < call.arguments.size(); ++i) call.arguments[i] = words_[kArguments[i]];
  return call;
}

#if defined(__aarch64__)

Registers TraceeRegisters::ForUnwinding() const {
  Registers registers;
  for (unsigned number = 0; number < kRegisterCount; ++number) registers.Set(number, words_[number]);
  registers.pc = pc();
  constexpr uint64_t kVectorSet = 0x405;  // NT_ARM_SVE, which fails on a CPU without it.
  constexpr unsigned kGranuleBytes = 8;
  struct VectorHeader {  // The kernel's user_sve_header.
    uint32_t size, max_size;
    uint16_t vector_bytes, max_vector_bytes, flags, reserved;
  } header{};
  if (Transfer(kPtraceGetRegisterSet, tid_, kVectorSet, &header, sizeof header))
    registers.vector_granules = header.vector_bytes / kGranuleBytes;
  return registers;
}

void TraceeRegisters::SetPendingNumber(long number) {
  const int value = static_cast<int>(number);
  Transfer(kPtraceSetRegisterSet, tid_, kSystemCallSet, &value, sizeof value);
}

// The kernel still has the first argument. Since Linux 5.3 it tells it at a seccomp stop, which it knows by
// the stop's siginfo, so that is exchanged for a moment.
bool TraceeRegisters::RecallFirstArgument(uint64_t& argument) const {
  constexpr int kGetSystemCallInfo = 0x420e;
  constexpr int kSeccompEvent = 7;
  constexpr uint8_t kSeccompOperation = 3;
  struct SystemCallInfo {  // The start of the kernel's ptrace_syscall_info.
    uint8_t operation;
    uint32_t architecture;
    uint64_t pc, sp, number, first_argument;
  } info{};
  siginfo_t real{};
  siginfo_t seccomp{};
  seccomp.si_signo = SIGTRAP;
  seccomp.si_code = SIGTRAP | kSeccompEvent << 8;
  if (Ptrace(PTRACE_GETSIGINFO, tid_, 0, reinterpret_cast<uint64_t>(&real)) != 0) return false;
  if (Ptrace(PTRACE_SETSIGINFO, tid_, 0, reinterpret_cast<uint64_t>(&seccomp)) != 0) return false;
  Ptrace(kGetSystemCallInfo, tid_, sizeof info, reinterpret_cast<uint64_t>(&info));
  Ptrace(PTRACE_SETSIGINFO, tid_, 0, reinterpret_cast<uint64_t>(&real));
  argument = info.first_argument;
  return info.operation == kSeccompOperation;
}

bool TraceeRegisters::RecallCall(SystemCall& original) {
  original = call();
  if (RecallFirstArgument(original.arguments[0])) return true;
  // Older kernels show it only in /proc, and only for a call in progress.
  const auto id = static_cast<uint32_t>(tid_);
  SetPendingNumber(call().number);
  const BlockedCall shown = ReadBlockedCall({id, id});
  SetPendingNumber(-1);
  original = shown.call;
  // Kernels since 2026 replace it by the result when the number is set.
  return shown.state == BlockedCall::State::kInCall && original.arguments[0] != words_[kResult];
}

// The kernel forgets the call before it stops for a signal, so look for the instruction.
bool TraceeRegisters::IsLeavingCall() const {
  constexpr uint32_t kSvc0 = 0xd4000001;
  uint32_t instruction = 0;
  return ReadTraceeMemory(tid_, pc() - kInstructionBytes, &instruction, sizeof instruction) &&
         instruction == kSvc0;
}

#else

Registers TraceeRegisters::ForUnwinding() const {
  constexpr size_t kWordOfDwarfNumber[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
  Registers registers;
  for (unsigned number = 0; number < 16; ++number) registers.Set(number, words_[kWordOfDwarfNumber[number]]);
  registers.pc = pc();
  return registers;
}

void TraceeRegisters::SetPendingNumber(long number) {
  words_[kPendingNumber] = static_cast<uint64_t>(number);
}

bool TraceeRegisters::RecallCall(SystemCall& original) {
  original = call();
  return true;
}

bool TraceeRegisters::IsLeavingCall() const { return call().number >= 0; }

#endif

uint64_t ScratchAddress(uint64_t sp, size_t size) {
  constexpr uint64_t kRedZoneBytes = 128;
  constexpr uint64_t kAlignment = 16;
  return (sp - kRedZoneBytes - size) / kAlignment * kAlignment;
}

bool ReadTraceeMemory(pid_t tid, uint64_t address, void* data, size_t size) {
  return ReadUpTo(tid, address, data, size) == static_cast<ssize_t>(size);
}

bool WriteTraceeMemory(pid_t tid, uint64_t address, const void* data, size_t size) {
  for (ByteReader in(data, size); !in.empty(); address += 8) {
    if (Ptrace(PTRACE_POKEDATA, tid, address, in.Fixed<uint64_t>()) != 0) return false;
  }
  return true;
}

bool StoppedStack::MoveWindow(uint64_t address) {
  constexpr uint64_t kSmallestPage = 4096;
  constexpr size_t kLargestWindow = size_t{128} << 10;
  if (buffer_.size() < window_bytes_) buffer_.resize(window_bytes_);
  const uint64_t start = address / kSmallestPage * kSmallestPage;
  if (bytes_left_ == 0) return false;
  const uint64_t wanted = std::min<uint64_t>(window_bytes_ - (address - start), bytes_left_);
  bytes_left_ -= wanted;
  const ssize_t count = ReadUpTo(tid_, start, &buffer_[0], address - start + wanted);
  SetWindow(start, buffer_.data(), count > 0 ? static_cast<size_t>(count) : 0);
  window_bytes_ = std::min(2 * window_bytes_, kLargestWindow);
  return count > 0;
}

}  // namespace xprof
