// Joins our stdin, stdout and stderr to those of an app on a target.
#pragma once

#include <array>
#include <thread>

#include "target/link/link.h"

namespace xprof {

// A thread for each of the three copies bytes between the descriptor and its channel of the link. One thread
// makes and destroys the bridge.
class StdioBridge {
 public:
  // Without `sends_input`, our stdin is left alone.
  StdioBridge(Link& link, bool sends_input);
  StdioBridge(const StdioBridge&) = delete;
  StdioBridge& operator=(const StdioBridge&) = delete;
  // Waits for the end of the output, and closes the link.
  ~StdioBridge();

 private:
  void JoinThreads();
  void SendInput();
  void ReceiveOutput(Channel channel, int fd);

  Link& link_;
  Pipe stop_;  // Closing its write end stops the thread for stdin.
  std::thread input_;
  std::array<std::thread, 2> outputs_;
};

}  // namespace xprof
