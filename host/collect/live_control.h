// Lets the owner of a running collection steer it from another terminal of this machine, with -command.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "host/base/files.h"
#include "target/link/link.h"
#include "target/link/messages.h"

namespace xprof {

// The collection's end. Its own thread serves a local socket, passes each command on to the agent, and
// answers once the stream shows that the agent has complied. Any thread may call its methods.
class LiveControl {
 public:
  LiveControl(const fs::path& stream, Link& link);
  LiveControl(const LiveControl&) = delete;
  LiveControl& operator=(const LiveControl&) = delete;
  ~LiveControl();

  // Commands wait until then, since an agent that has no run yet would drop them.
  void OnRunRequested();
  void OnPauseRecord(const PauseRecord& record);

 private:
  void Serve();
  void ServeConnection();
  // Returns the state of the collection afterwards, as a word for the user.
  std::string ForwardToAgent(Control control);

  Link& link_;
  UniqueFd listener_;
  Pipe stop_;  // Closing its write end stops the thread.

  std::mutex mutex_;  // For the two flags.
  std::condition_variable changed_;
  bool is_run_requested_ = false;
  bool is_paused_ = false;

  std::thread thread_;
};

// The other end. Returns the state of the stream's collection once it has complied: "running", "paused" or
// "stopped". Empty if this user has no such collection running here.
std::optional<std::string> SendToCollection(const fs::path& stream, Control control);

}  // namespace xprof
