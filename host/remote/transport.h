// A duplex byte stream to a process, here or on a target.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/remote/prompt.h"
#include "target/base/posix.h"

namespace xprof {

// What a transport runs on a target. Every kind of login shell understands it.
inline constexpr const char* kRemoteShell = "exec /bin/sh";

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  // A socket, which carries the process's stdin and stdout.
  virtual int fd() const = 0;
  // The start of what the process wrote to its stderr.
  virtual std::string ErrorOutput() const = 0;
  // For when the stream has ended. It is 128 and more for a signal, and nothing if it is not known.
  virtual std::optional<int> AwaitExitStatus() = 0;
};

// Both ends close on exec.
struct SocketPair {
  SocketPair();
  UniqueFd ours;
  UniqueFd theirs;
};

// A shell command, with the stream as its stdin and stdout. It ignores the signals that go to our group
// or job, since the link must outlast them. It may ask questions on the terminal until the dialogue ends.
std::unique_ptr<Transport> SpawnCommand(const std::string& command, LoginDialogue& dialogue);

// The agent on this machine, with our own stdin, stdout and stderr.
std::unique_ptr<Transport> SpawnLocalAgent(const std::string& path);

struct ProgramOutput {
  std::string text;
  std::string errors;  // Its stderr, or why it could not be started.
};

// Runs a program of the PATH to its end, with no input.
ProgramOutput RunProgram(const std::vector<std::string>& words);

// The last lines of a text, on one line, for an error message.
std::string LastWords(const std::string& text);

}  // namespace xprof
