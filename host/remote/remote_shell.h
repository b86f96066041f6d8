// A conversation with /bin/sh on a target, until the shell becomes the agent.
#pragma once

#include <string>

#include "host/base/error.h"
#include "host/remote/transport.h"

namespace xprof {

// How long a target may be silent before its shell, or the agent, first speaks.
constexpr unsigned kShellTimeoutS = 28;

struct MarkedText {
  std::string text;  // Without the marker.
  // False if the stream ended, fell silent, or brought more than any honest target would.
  bool has_marker = false;
};

// Reads from a socket up to and including `marker`, and not a byte further. `timeout_s` limits each silence.
MarkedText ReadThrough(int fd, const std::string& marker, unsigned timeout_s);

// Commands and their input share one stream, as do their outputs, so each is framed by lines with a token
// that nothing else prints.
class RemoteShell {
 public:
  struct Answer {
    int status = 0;
    std::string text;  // stdout and stderr.

    bool ok() const { return status == 0; }
  };

  // Waits for the login to finish, and skips whatever its scripts print.
  RemoteShell(const Transport& transport, std::string target, unsigned login_timeout_s);

  // Runs the script in a subshell. `input` is sent to it, and it must read exactly that much.
  Answer Run(const std::string& script, const std::string& input = {});
  // Replaces the shell.
  void Exec(const std::string& command);

  const std::string& target() const { return target_; }

 private:
  void Send(const std::string& bytes) const;
  std::string Await(const std::string& marker, unsigned timeout_s) const;
  Error NoAnswer(const std::string& output) const;

  const Transport& transport_;
  const std::string target_;
  const std::string token_;
};

}  // namespace xprof
