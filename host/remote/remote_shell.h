// A conversation with /bin/sh on a target, until the shell becomes the agent.
#pragma once

#include <string>

#include "host/base/error.h"
#include "host/remote/transport.h"

namespace xprof {

// Reads up to and including `marker`, and not a byte further. Nothing if the stream ends, stays silent for
// `patience_s`, or brings more than any honest target would.
bool ReadThrough(int fd, const std::string& marker, unsigned patience_s, std::string& text);

class RemoteShell {
 public:
  struct Answer {
    bool ok = false;
    std::string text;  // stdout and stderr.
  };

  // Waits for the login to finish, and skips whatever its scripts print.
  RemoteShell(const Transport& transport, std::string target, unsigned login_patience_s);

  // Runs the script in a subshell. `input` is sent to it, and it must read exactly that much.
  Answer Run(const std::string& script, const std::string& input = {});
  // Replaces the shell.
  void Exec(const std::string& command);

  const std::string& target() const { return target_; }

 private:
  void Send(const std::string& bytes) const;
  std::string Await(const std::string& marker, unsigned patience_s) const;
  Error Gone(const std::string& output) const;

  const Transport& transport_;
  const std::string target_;
  const std::string token_;
};

}  // namespace xprof
