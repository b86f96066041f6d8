// Questions on the controlling terminal, which leave the app's stdin alone.
#pragma once

#include <termios.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "host/remote/signal_handlers.h"
#include "target/base/posix.h"

namespace xprof {

bool HasTerminal();

// Whether the terminal shows what is typed.
enum class Echo : uint8_t { kOff, kOn };

// One target's login, with all its jump hosts. Several may run on their own threads, but from its first
// question to its end a login has the terminal to itself, so that no answer goes to another host.
//
// Ctrl-C, or another signal that would end xprof, cancels all the logins once one has the terminal.
class LoginDialogue {
 public:
  LoginDialogue();
  LoginDialogue(const LoginDialogue&) = delete;
  LoginDialogue& operator=(const LoginDialogue&) = delete;
  // Leaves the terminal as it was.
  ~LoginDialogue();

  // Waits until no other login has the terminal. Call it before starting a program that may ask questions of
  // its own.
  void TakeTerminal();
  // Cancelling then shuts this socket down, which ends any wait for that program.
  void ShutDownWhenCancelled(int socket);
  // Nothing when there is no terminal.
  std::optional<std::string> Ask(const std::string& question, Echo echo);

  static bool WasCancelled();
  static void ThrowIfCancelled();
  // Waits until all logins have ended, so that no progress line wipes out another login's question.
  static void AwaitAll();

 private:
  std::string ReadAnswer() const;

  std::unique_lock<std::mutex> terminal_lock_;  // Held from TakeTerminal on.
  UniqueFd terminal_;
  termios modes_{};  // As they were before the login.
  UniqueFd client_socket_;
  std::optional<SignalHandlers> handlers_;
};

}  // namespace xprof
