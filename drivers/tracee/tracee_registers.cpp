#include "drivers/tracee/tracee_registers.h"

#include <sys/uio.h>

#include <cerrno>
#include <csignal>

#include "drivers/tracee/ptrace_constants.h"
#include "target/arch/native.h"

namespace xprof {
namespace {

// The start of the kernel's ptrace_syscall_info, as it is at the entry to a system call and at a seccomp
// stop.
struct SystemCallInfo {
  static constexpr uint8_t kEntryOperation = 1;    // PTRACE_SYSCALL_INFO_ENTRY
  static constexpr uint8_t kSeccompOperation = 3;  // PTRACE_SYSCALL_INFO_SECCOMP

  uint8_t operation;
  uint32_t architecture;
  uint64_t pc;
  uint64_t sp;
  uint64_t number;
  uint64_t first_argument;
};

// The operation is zero if the kernel cannot tell.
SystemCallInfo ReadSystemCallInfo(TraceeAccess& access, pid_t tid) {
  SystemCallInfo info{};
  access.Ptrace(kPtraceGetSystemCallInfo, tid, sizeof info, reinterpret_cast<uint64_t>(&info));
  return info;
}

}  // namespace

bool TraceeRegisters::Load(pid_t tid) {
  tid_ = tid;
  const size_t size = abi_.word_count * sizeof(TraceeWord);
  if (!TransferSet(kPtraceGetRegisterSet, kGeneralRegisterSet, words_.data(), size)) return false;
  is_first_argument_hidden_ = false;
  if (abi_.hides_first_argument && result() == -ENOSYS) RevealFirstArgument();
  return true;
}

void TraceeRegisters::RevealFirstArgument() {
  const SystemCallInfo info = ReadSystemCallInfo(access_, tid_);
  is_first_argument_hidden_ = info.operation == SystemCallInfo::kEntryOperation ||
                              info.operation == SystemCallInfo::kSeccompOperation;
  first_argument_ = info.first_argument;
}

void TraceeRegisters::Store() const {
  const size_t size = abi_.word_count * sizeof(TraceeWord);
  TransferSet(kPtraceSetRegisterSet, kGeneralRegisterSet, words_.data(), size);
}

// The kernel shortens the buffer to the set's real size, which shows a thread of another word size.
bool TraceeRegisters::TransferSet(int request, uint64_t register_set, const void* data, size_t size) const {
  iovec buffer{const_cast<void*>(data), size};
  const long result = access_.Ptrace(request, tid_, register_set, reinterpret_cast<uint64_t>(&buffer));
  return result == 0 && buffer.iov_len == size;
}

Registers TraceeRegisters::ForUnwinding() const {
  Registers registers;
  for (unsigned number = 0; number < abi_.dwarf_register_count; ++number) {
    registers.Set(number, words_[abi_.index_of_dwarf_register[number]]);
  }
  registers.pc = pc();
  registers.vector_granules = ReadVectorGranules(tid_);
  return registers;
}

// Where the kernel's copy of the number is no general register, the thread's own is not overwritten.
size_t TraceeRegisters::NumberIndex() const {
  return abi_.has_pending_number_register() ? abi_.pending_number_index : abi_.number_index;
}

SystemCall TraceeRegisters::system_call() const {
  SystemCall call;
  call.number = static_cast<long>(words_[NumberIndex()]);
  for (size_t i = 0; i < call.arguments.size(); ++i) call.arguments[i] = words_[abi_.argument_indexes[i]];
  if (is_first_argument_hidden_) call.arguments[0] = first_argument_;
  return call;
}

void TraceeRegisters::ReplaceSystemCall(const SystemCall& call) {
  SetArguments(call);
  SetPendingNumber(call.number);
}

void TraceeRegisters::SkipSystemCall(int64_t result) {
  SetPendingNumber(kNoSystemCall);
  words_[abi_.result_index] = static_cast<TraceeWord>(result);
}

// The result comes last, since it shares a register with the number or with the first argument.
void TraceeRegisters::SetResult(const SystemCall& original, int64_t result) {
  SetArguments(original);
  words_[abi_.number_index] = static_cast<TraceeWord>(original.number);
  words_[abi_.result_index] = static_cast<TraceeWord>(result);
}

void TraceeRegisters::Reissue(const SystemCall& call) {
  SetArguments(call);
  words_[abi_.number_index] = static_cast<TraceeWord>(call.number);
  words_[abi_.pc_index] -= abi_.instruction_bytes;
  ForgetPendingNumber();  // Otherwise the kernel might prepare a restart of its own.
}

// A kernel that cannot be made to forget the system call finds the first argument where it expects the
// result. So kill(-512, signal), for that process group, would send the thread back by a second instruction.
bool TraceeRegisters::CanReissue(const SystemCall& call) const {
  constexpr int64_t kFirstRestartCode = 512;  // ERESTARTSYS
  constexpr int64_t kLastRestartCode = 516;   // ERESTART_RESTARTBLOCK
  if (abi_.pending_number != TraceeAbi::PendingNumber::kNotCopied) return true;
  const int64_t as_result = static_cast<int32_t>(call.arguments[0]);  // The kernel reads it as an int.
  return as_result > -kFirstRestartCode || as_result < -kLastRestartCode;
}

void TraceeRegisters::SetArguments(const SystemCall& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) words_[abi_.argument_indexes[i]] = call.arguments[i];
}

void TraceeRegisters::SetPendingNumber(long number) {
  if (abi_.pending_number == TraceeAbi::PendingNumber::kInRegisterSet) {
    const int value = static_cast<int>(number);
    TransferSet(kPtraceSetRegisterSet, abi_.pending_number_set, &value, sizeof value);
  } else {
    words_[NumberIndex()] = static_cast<TraceeWord>(number);
  }
}

void TraceeRegisters::ForgetPendingNumber() {
  if (abi_.pending_number != TraceeAbi::PendingNumber::kNotCopied) SetPendingNumber(kNoSystemCall);
}

bool TraceeRegisters::IsLeavingSystemCall() const {
  if (abi_.has_pending_number_register()) return system_call().number >= 0;

  // Elsewhere the kernel forgets the system call before it stops for a signal, so look for the instruction.
  uint32_t instruction = 0;
  if (!access_.ReadMemory(tid_, pc() - abi_.instruction_bytes, &instruction, abi_.instruction_bytes)) {
    return false;
  }
  return instruction == abi_.instruction;
}

bool TraceeRegisters::RecallSystemCall(SystemCall& original) {
  original = system_call();
  if (arguments_survive()) return true;
  return RecallFirstArgument(original.arguments[0]) || RecallFromProc(original);
}

// The result has replaced the first argument, but the kernel still has a copy. Since Linux 5.3 it tells that
// copy at a seccomp stop. It recognises such a stop by the siginfo, so we exchange the siginfo for a moment.
bool TraceeRegisters::RecallFirstArgument(uint64_t& argument) const {
  siginfo_t real_stop{};
  if (!access_.ReadSignalInfo(tid_, real_stop)) return false;

  siginfo_t seccomp_stop{};
  seccomp_stop.si_signo = SIGTRAP;
  seccomp_stop.si_code = SIGTRAP | kPtraceEventSeccomp << kPtraceEventShiftInCode;
  if (!access_.WriteSignalInfo(tid_, seccomp_stop)) return false;

  const SystemCallInfo info = ReadSystemCallInfo(access_, tid_);
  access_.WriteSignalInfo(tid_, real_stop);
  argument = info.first_argument;
  return info.operation == SystemCallInfo::kSeccompOperation;
}

// Older kernels show their copy only in /proc, and only while a system call is pending, so we pretend that.
bool TraceeRegisters::RecallFromProc(SystemCall& original) {
  SetPendingNumber(system_call().number);
  const BlockedSystemCall shown = access_.ReadBlockedSystemCall(TaskOfTid(tid_));
  ForgetPendingNumber();
  original = shown.call;

  // Kernels since 2026 replace their copy by the result when the number is set.
  const bool was_overwritten = original.arguments[0] == words_[abi_.result_index];
  return shown.state == BlockedSystemCall::State::kInSystemCall && !was_overwritten;
}

}  // namespace xprof
