// Plays the kernel's side of ptrace and /proc for tests, with the registers of any instruction set.
#pragma once

#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <map>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/tracee_registers.h"
#include "target/arch/aarch64/native_abi.h"
#include "target/arch/riscv64/native_abi.h"
#include "target/arch/x86_64/native_abi.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {

// The kernel's side of an instruction set. The indexes are taken from its headers, and not from `abi`, which
// is under test.
struct FakeMachine {
  static constexpr size_t kNoRegister = SIZE_MAX;

  const char* name;
  TraceeAbi abi;
  size_t word_count, pc, sp, number, result, pending_number;
  std::array<size_t, 6> arguments;
  std::string instruction;
  // The kernel puts -ENOSYS in its place at the entry, and runs the system call with its own copy.
  bool hides_first_argument = false;

  friend std::ostream& operator<<(std::ostream& out, const FakeMachine& machine) {
    return out << machine.name;
  }
};

inline const FakeMachine kFakeX86{.name = "X86",
                                  .abi = X86TraceeAbi(),
                                  .word_count = 27,
                                  .pc = 16,
                                  .sp = 19,
                                  .number = 10,
                                  .result = 10,
                                  .pending_number = 15,
                                  .arguments = {14, 13, 12, 7, 9, 8},
                                  .instruction = "\x0f\x05"};
inline const FakeMachine kFakeArm{.name = "Arm",
                                  .abi = Aarch64TraceeAbi(),
                                  .word_count = 34,
                                  .pc = 32,
                                  .sp = 31,
                                  .number = 8,
                                  .result = 0,
                                  .pending_number = FakeMachine::kNoRegister,
                                  .arguments = {0, 1, 2, 3, 4, 5},
                                  .instruction = std::string("\x01\x00\x00\xd4", 4)};
inline const FakeMachine kFakeRiscv{.name = "Riscv",
                                    .abi = Riscv64TraceeAbi(),
                                    .word_count = 32,
                                    .pc = 0,
                                    .sp = 2,
                                    .number = 17,
                                    .result = 10,
                                    .pending_number = 17,
                                    .arguments = {10, 11, 12, 13, 14, 15},
                                    .instruction = std::string("\x73\x00\x00\x00", 4),
                                    .hides_first_argument = true};

inline bool operator==(const SystemCall& a, const SystemCall& b) {
  return a.number == b.number && a.arguments == b.arguments;
}

// The ids are above the kernel's limit, so the real /proc knows none of them.
constexpr pid_t kFakePid = 5000000;
constexpr TaskId kFakeTask{kFakePid, kFakePid};
constexpr TaskId kFakeSibling{kFakePid, kFakePid + 1};
constexpr TaskId kFakeChild{kFakePid + 2, kFakePid + 2};

// The addresses of every fake thread. All of them share one memory.
constexpr uint64_t kFakeMemoryAddress = 0x10000;
constexpr uint64_t kAfterSystemCallPc = 0x10010;
constexpr uint64_t kOwnCodePc = 0x10100;
constexpr uint64_t kFakeDataAddress = 0x11000;
constexpr uint64_t kFakeSp = 0x13000;
constexpr uint64_t kFakeMemoryEnd = 0x30000;

struct FakeRestart {
  int request = 0;
  int signal = 0;
  bool operator==(const FakeRestart&) const = default;
  friend std::ostream& operator<<(std::ostream& out, FakeRestart restart) {
    return out << "request " << restart.request << " with signal " << restart.signal;
  }
};

inline siginfo_t SignalInfo(int signal, int code = SI_USER) {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = code;
  return info;
}

struct FakeThread {
  // The thread's own side of a system call.
  void Enter(const SystemCall& call) {
    for (size_t i = 0; i < call.arguments.size(); ++i) words[machine->arguments[i]] = call.arguments[i];
    words[machine->number] = call.number;
    pc() = kAfterSystemCallPc;
    pending_number() = call.number;
    first_argument = call.arguments[0];
    if (machine->hides_first_argument) words[machine->result] = -ENOSYS;
    is_at_entry = true;
    stop = SignalInfo(SIGTRAP, kSystemCallStop);
  }
  void Exit(int64_t value) {
    words[machine->result] = value;
    is_at_entry = false;
    stop = SignalInfo(SIGTRAP, kSystemCallStop);
  }
  void RunOwnCode() {
    pc() = kOwnCodePc;
    pending_number() = kNoSystemCall;
    stop.reset();
  }
  void StopFor(const siginfo_t& info) {
    separate_pending_number = kNoSystemCall;  // Such a kernel forgets the system call before this stop.
    stop = info;
  }

  // What the kernel would run, after a stop at the entry.
  SystemCall EnteredCall() {
    SystemCall call{static_cast<long>(pending_number()), Arguments()};
    if (machine->hides_first_argument) call.arguments[0] = first_argument;
    return call;
  }
  // What the thread would ask for, if it has been sent back to its system call instruction.
  std::optional<SystemCall> ReissuedCall() {
    if (pc() != kAfterSystemCallPc - machine->instruction.size()) return std::nullopt;
    return SystemCall{static_cast<long>(words[machine->number]), Arguments()};
  }
  std::array<uint64_t, 6> Arguments() const {
    std::array<uint64_t, 6> values{};
    for (size_t i = 0; i < values.size(); ++i) values[i] = words[machine->arguments[i]];
    return values;
  }

  uint64_t& pc() { return words[machine->pc]; }
  uint64_t& sp() { return words[machine->sp]; }
  int64_t result() const { return static_cast<int64_t>(words[machine->result]); }
  uint64_t& pending_number() {
    return machine->pending_number == FakeMachine::kNoRegister ? separate_pending_number
                                                               : words[machine->pending_number];
  }

  const FakeMachine* machine = nullptr;
  TaskId id;
  pid_t parent_pid = 0;
  std::array<uint64_t, 34> words{};
  uint64_t separate_pending_number = kNoSystemCall;
  uint64_t first_argument = 0;  // The kernel's own copy.
  bool is_at_entry = false;
  bool is_32_bit = false;
  std::optional<siginfo_t> stop;  // Empty while it runs.
  bool is_in_unseized_group_stop = false;
  pid_t event_tid = 0;

  // What /proc shows.
  uint64_t ignored = 0, caught = 0, blocked = 0, pending = 0, shared_pending = 0;
  pid_t tracer_pid = 0;
  int filter_count = 0;
  uint64_t run_ns = 0;
  BlockedSystemCall blocked_in{BlockedSystemCall::State::kRunning};
  bool has_children = false;
  bool has_ended = false;

  // What the tracer has done to it.
  std::vector<FakeRestart> restarts;
  std::vector<int> sent_signals;
  bool was_interrupted = false;
};

class FakeKernel final : public TraceeAccess {
 public:
  explicit FakeKernel(const FakeMachine& machine = kFakeX86) : machine_(machine) {
    const size_t instruction_bytes = machine.instruction.size();
    std::memcpy(At(kAfterSystemCallPc - instruction_bytes), machine.instruction.data(), instruction_bytes);
  }

  FakeThread& Add(TaskId id, pid_t parent_pid = 1) {
    FakeThread& thread = threads[static_cast<pid_t>(id.tid)];
    thread.machine = &machine_;
    thread.id = id;
    thread.parent_pid = parent_pid;
    thread.sp() = kFakeSp;
    thread.RunOwnCode();
    return thread;
  }

  TraceeRegisters RegistersOf(const FakeThread& thread) {
    TraceeRegisters registers(*this);
    EXPECT_TRUE(registers.Load(static_cast<pid_t>(thread.id.tid)));
    return registers;
  }

  char* At(uint64_t address) { return &memory.at(address - kFakeMemoryAddress); }
  template <typename Value>
  Value Peek(uint64_t address) {
    Value value{};
    std::memcpy(&value, At(address), sizeof value);
    return value;
  }
  template <typename Value>
  void Poke(uint64_t address, const Value& value) {
    std::memcpy(At(address), &value, sizeof value);
  }

  const TraceeAbi& abi() const override { return machine_.abi; }
  uint64_t NowNs() override { return now_ns; }

  long Ptrace(int request, pid_t tid, uint64_t address, uint64_t data) override {
    const auto found = threads.find(tid);
    if (found == threads.end()) return Fail(ESRCH);
    FakeThread& thread = found->second;
    if (request == kPtraceSeize) return may_seize ? 0 : Fail(EPERM);
    if (request == kPtraceInterrupt) {
      thread.was_interrupted = true;
      return 0;
    }
    if (!thread.stop) return Fail(ESRCH);
    return AnswerAtStop(thread, request, address, data);
  }

  ssize_t ReadMemoryUpTo(pid_t /*tid*/, uint64_t address, void* data, size_t size) override {
    if (address < kFakeMemoryAddress || address >= kFakeMemoryEnd) return Fail(EFAULT);
    const size_t count = std::min(size, kFakeMemoryEnd - address);
    std::memcpy(data, At(address), count);
    return static_cast<ssize_t>(count);
  }

  void SendSignal(TaskId task, int signal) override { Of(task).sent_signals.push_back(signal); }

  std::string ReadStatus(TaskId task) override {
    if (IsGone(task)) return "";
    const FakeThread& thread = Of(task);
    std::ostringstream text;
    text << "Tgid:\t" << thread.id.pid << "\nPPid:\t" << thread.parent_pid;
    text << "\nTracerPid:\t" << thread.tracer_pid << "\nThreads:\t" << ListThreads(thread.id.pid).size();
    text << "\nSeccomp_filters:\t" << thread.filter_count << std::hex;
    text << "\nSigPnd:\t" << thread.pending << "\nShdPnd:\t" << thread.shared_pending;
    text << "\nSigBlk:\t" << thread.blocked << "\nSigIgn:\t" << thread.ignored;
    text << "\nSigCgt:\t" << thread.caught << "\n";
    return text.str();
  }

  std::vector<std::string> ReadStat(TaskId /*task*/) override {
    return std::vector<std::string>(kStatProcessor + 1, "0");
  }
  uint64_t ReadRunTimeNs(TaskId task) override { return Of(task).run_ns; }

  BlockedSystemCall ReadBlockedSystemCall(TaskId task) override {
    if (IsGone(task)) return {};
    FakeThread& thread = Of(task);
    if (!thread.stop || thread.EnteredCall().number == kNoSystemCall) return thread.blocked_in;
    BlockedSystemCall shown{BlockedSystemCall::State::kInSystemCall, thread.EnteredCall()};
    if (proc_has_first_argument) shown.call.arguments[0] = thread.first_argument;
    return shown;
  }

  std::vector<pid_t> ListThreads(pid_t pid) override {
    std::vector<pid_t> tids;
    for (const auto& [tid, thread] : threads) {
      if (static_cast<pid_t>(thread.id.pid) == pid) tids.push_back(tid);
    }
    return tids;
  }
  bool HasChildren(TaskId task) override { return !IsGone(task) && Of(task).has_children; }
  bool HasEnded(TaskId task) override { return IsGone(task) || Of(task).has_ended; }

  std::map<pid_t, FakeThread> threads;
  std::string memory = std::string(kFakeMemoryEnd - kFakeMemoryAddress, '.');
  uint64_t now_ns = 1000 * kSecond;
  bool may_seize = true;
  bool has_system_call_info = true;     // Linux 5.3
  bool proc_has_first_argument = true;  // Until 2026.

 private:
  static long Fail(int error) {
    errno = error;
    return -1;
  }

  template <typename Value>
  static Value& Object(uint64_t address) {
    return *reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr): ptrace takes it so.
  }

  bool IsGone(TaskId task) const { return !threads.contains(static_cast<pid_t>(task.tid)); }
  FakeThread& Of(TaskId task) { return threads.at(static_cast<pid_t>(task.tid)); }

  long AnswerAtStop(FakeThread& thread, int request, uint64_t address, uint64_t data) {
    switch (request) {
      case kPtraceGetRegisterSet:
        return GetRegisters(thread, Object<iovec>(data));
      case kPtraceSetRegisterSet:
        return SetRegisters(thread, address, Object<iovec>(data));
      case PTRACE_GETSIGINFO:
        if (thread.is_in_unseized_group_stop) return Fail(EINVAL);
        Object<siginfo_t>(data) = thread.stop.value_or(siginfo_t{});
        return 0;
      case PTRACE_SETSIGINFO:
        thread.stop = Object<siginfo_t>(data);
        return 0;
      case PTRACE_GETEVENTMSG:
        Object<unsigned long>(data) = thread.event_tid;
        return 0;
      case kPtraceGetSystemCallInfo:
        return GetSystemCallInfo(thread, Object<std::array<uint64_t, 5>>(data));
      case kPtraceGetSignalMask:
        Object<uint64_t>(data) = thread.blocked;
        return 0;
      case kPtraceSetSignalMask:
        thread.blocked = Object<uint64_t>(data);
        return 0;
      case PTRACE_POKEDATA:
        if (address < kFakeMemoryAddress || address >= kFakeMemoryEnd) return Fail(EIO);
        Poke(address, data);
        return 0;
      default:
        thread.restarts.push_back({request, static_cast<int>(data)});
        thread.stop.reset();
        thread.is_in_unseized_group_stop = false;
        return 0;
    }
  }

  long GetRegisters(const FakeThread& thread, iovec& buffer) const {
    constexpr size_t k32BitSetBytes = 68;
    const size_t set_bytes = thread.is_32_bit ? k32BitSetBytes : machine_.word_count * sizeof(uint64_t);
    buffer.iov_len = std::min(buffer.iov_len, set_bytes);
    std::memcpy(buffer.iov_base, thread.words.data(), buffer.iov_len);
    return 0;
  }

  static long SetRegisters(FakeThread& thread, uint64_t set, const iovec& buffer) {
    constexpr uint64_t kArmSystemCallSet = 0x404;
    if (set == kArmSystemCallSet) {
      thread.separate_pending_number = *static_cast<const int*>(buffer.iov_base);
    } else {
      std::memcpy(thread.words.data(), buffer.iov_base, buffer.iov_len);
    }
    return 0;
  }

  // The words are the operation, pc, sp, the number and the first argument.
  long GetSystemCallInfo(const FakeThread& thread, std::array<uint64_t, 5>& info) const {
    if (!has_system_call_info) return Fail(EIO);
    const bool is_seccomp_stop = thread.stop && thread.stop->si_code == (SIGTRAP | PTRACE_EVENT_SECCOMP << 8);
    const bool is_entry_stop = thread.stop && thread.stop->si_code == kSystemCallStop && thread.is_at_entry;
    if (!is_seccomp_stop && !is_entry_stop) return 0;
    info.front() = is_seccomp_stop ? PTRACE_SYSCALL_INFO_SECCOMP : PTRACE_SYSCALL_INFO_ENTRY;
    info.back() = thread.first_argument;
    return 0;
  }

  const FakeMachine& machine_;
};

}  // namespace xprof
