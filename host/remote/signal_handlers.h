// Signal handlers that last as long as an object.
#pragma once

#include <csignal>
#include <map>

namespace xprof {

// The destructor puts back what each signal did before its first Install.
class SignalHandlers {
 public:
  using Handler = void (*)(int, siginfo_t*, void*);

  SignalHandlers() = default;
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers() {
    for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
  }

  static bool IsIgnored(int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  }

  void Install(int signal, Handler handler) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    struct sigaction previous {};
    if (sigaction(signal, &action, &previous) == 0) previous_.try_emplace(signal, previous);
  }

  // The handler then outlasts this object.
  void Keep(int signal) { previous_.erase(signal); }

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace xprof
