// Carries a remote app's standard streams over the link.
#pragma once

#include <atomic>
#include <thread>

#include "target/agent/app_process.h"
#include "target/base/posix.h"
#include "target/link/link.h"

namespace xprof {

// The app gets three pipes, and each has a thread here, so that a blocked stream holds up no other.
class StdioRelay {
 public:
  explicit StdioRelay(Link& link);
  StdioRelay(const StdioRelay&) = delete;
  StdioRelay& operator=(const StdioRelay&) = delete;
  ~StdioRelay();

  StandardStreams AppEnds() const;
  // Call this once the app has its own copies, or the end of its output would never be seen.
  void CloseAppEnds();
  // Makes the app's next write to stdout or stderr fail, as it would if its reader had gone.
  void CloseOutput(Channel channel);

 private:
  struct Output {
    Pipe data;
    Pipe stop;  // Closing its write end stops the thread.
    std::thread thread;
  };

  void StopThreads();
  void RelayInput();
  void RelayOutput(Output& output, Channel channel);

  Link& link_;
  std::atomic<bool> is_stopping_{false};
  Pipe input_;
  std::thread input_thread_;
  Output stdout_;
  Output stderr_;
};

}  // namespace xprof
