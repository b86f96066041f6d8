// How the agent's other threads get the attention of its main thread.
#pragma once

#include <unistd.h>

#include <csignal>

namespace xprof {

// The main thread must wake at once when a child or a tracee changes state. The kernel tells of that by
// SIGCHLD only, so the main thread sleeps in sigtimedwait, where no condition variable can reach it. Sending
// the same signal ends that sleep too. Every thread blocks the signal, so it stays pending until the main
// thread next sleeps: a wake-up is never lost, and several count as one.
constexpr int kWakeMainSignal = SIGCHLD;

// Makes the main thread go round its loop, which ticks every DataSource. For any thread.
inline void WakeMainThread() { kill(getpid(), kWakeMainSignal); }

}  // namespace xprof
