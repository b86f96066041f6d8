// The signal with which the ptrace driver stops a thread for a sample. The driver always swallows it.
#pragma once

namespace xprof {

// glibc and musl reserve this signal, so an app can neither block it, wait for it nor use it.
constexpr int kSampleSignal = 33;

}  // namespace xprof
