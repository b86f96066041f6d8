// The requests, options and events of ptrace(2) that the headers of Linux 2.6.38 lack.
#pragma once

#include <csignal>
#include <cstdint>

namespace xprof {

constexpr int kPtraceGetRegisterSet = 0x4204;
constexpr int kPtraceSetRegisterSet = 0x4205;
constexpr int kPtraceSeize = 0x4206;              // Linux 3.4
constexpr int kPtraceInterrupt = 0x4207;          // Linux 3.4
constexpr int kPtraceListen = 0x4208;             // Linux 3.4
constexpr int kPtraceGetSignalMask = 0x420a;      // Linux 3.11
constexpr int kPtraceSetSignalMask = 0x420b;      // Linux 3.11
constexpr int kPtraceGetSystemCallInfo = 0x420e;  // Linux 5.3

constexpr uint64_t kPtraceOptionTraceSeccomp = 0x80;  // Linux 3.5
constexpr uint64_t kPtraceOptionExitKill = 0x100000;  // Linux 3.8

constexpr int kPtraceEventSeccomp = 7;
constexpr int kPtraceEventStop = 128;

// With PTRACE_O_TRACESYSGOOD, a stop at the entry to or the exit from a system call shows this signal.
constexpr int kSystemCallStop = SIGTRAP | 0x80;

constexpr uint64_t kGeneralRegisterSet = 1;  // NT_PRSTATUS

// A stop that ptrace itself makes has its event above the signal's number, both in the status that waitpid
// gives and in the code of its siginfo. Zero means that the stop is of another kind.
constexpr int kPtraceEventShiftInCode = 8;
constexpr int PtraceEventOfStatus(int wait_status) { return wait_status >> 16; }
constexpr int PtraceEventOfCode(int si_code) { return si_code > 0 ? si_code >> kPtraceEventShiftInCode : 0; }

}  // namespace xprof
