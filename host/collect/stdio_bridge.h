// Joins our stdin, stdout and stderr to those of an app on a target.
#pragma once

#include <array>
#include <thread>

#include "target/link/link.h"

namespace xprof {

class StdioBridge {
 public:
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
  Pipe stop_;
  std::thread input_;
  std::array<std::thread, 2> outputs_;
};

}  // namespace xprof
