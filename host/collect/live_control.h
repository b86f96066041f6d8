// Lets the owner of a running collection steer it from another terminal of this machine.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "host/base/files.h"
#include "target/link/link.h"
#include "target/link/messages.h"

namespace xprof {

class LiveControl {
 public:
  LiveControl(const fs::path& stream, Link& link);
  LiveControl(const LiveControl&) = delete;
  LiveControl& operator=(const LiveControl&) = delete;
  ~LiveControl();

  // Commands wait until then, since an agent that has no run yet would drop them.
  void Open();
  // As the agent reports it.
  void SetPaused(bool is_paused);

 private:
  void Serve();
  std::string Carry(Control control);

  Link& link_;
  UniqueFd listener_;
  Pipe stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_open_ = false;
  bool is_paused_ = false;
  std::thread thread_;
};

// The state of the stream's collection once it has obeyed; empty if this user has none running here.
std::optional<std::string> SendToCollection(const fs::path& stream, Control control);

}  // namespace xprof
