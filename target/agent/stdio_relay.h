// Carries a remote app's standard streams over the link.
#pragma once

#include <array>
#include <atomic>
#include <thread>

#include "target/link/link.h"

namespace xprof {

class StdioRelay {
 public:
  explicit StdioRelay(Link& link);
  StdioRelay(const StdioRelay&) = delete;
  StdioRelay& operator=(const StdioRelay&) = delete;
  ~StdioRelay();

  std::array<int, 3> AppEnds() const;
  // Once the app has its own copies.
  void CloseAppEnds();
  // Makes the app's next write fail, as it would if its reader had gone.
  void CloseOutput(bool is_stderr);

 private:
  struct Output {
    Pipe data;
    Pipe stop;
    std::thread thread;
  };

  void StopThreads();
  void RelayInput();
  void RelayOutput(Output& output, Channel channel);

  Link& link_;
  std::atomic<bool> is_stopping_{false};
  Pipe input_;
  std::thread input_thread_;
  std::array<Output, 2> outputs_;
};

}  // namespace xprof
