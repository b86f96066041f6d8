// What the host and the agent agree on about signals. Their numbers are the same on all our architectures.
#pragma once

#include <csignal>

namespace xprof {

// The signals by which users and batch systems ask a program to end.
inline bool AsksToEnd(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

}  // namespace xprof
