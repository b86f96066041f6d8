// Makes an SSH channel look like a socket. A libssh session may be used by one thread only, and this is it.
#pragma once

#include <libssh/libssh.h>

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "host/remote/transport.h"

namespace xprof {

class SshPump {
 public:
  explicit SshPump(ssh_channel channel);
  SshPump(const SshPump&) = delete;
  SshPump& operator=(const SshPump&) = delete;
  ~SshPump();

  int fd() const { return sockets_.ours.get(); }
  std::string Complaints() const;

 private:
  enum class Step : uint8_t { kIdle, kMoved, kEnded };

  void Run();
  Step TakeComplaints();
  Step MoveDown();
  Step MoveUp();
  void Wait() const;

  ssh_channel channel_;
  SocketPair sockets_;
  Pipe stop_;
  std::atomic<bool> is_stopping_ = false;
  std::string down_;  // From the target, and not yet accepted by the socket.
  std::string up_;
  bool has_sent_end_ = false;
  mutable std::mutex complaints_mutex_;
  std::string complaints_;
  std::thread thread_;
};

}  // namespace xprof
