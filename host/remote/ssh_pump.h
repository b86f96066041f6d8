// Makes an SSH channel look like a socket.
#pragma once

#include <libssh/libssh.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "host/remote/transport.h"

namespace xprof {

// Its thread copies bytes between the channel and a socket pair. A libssh session may be used by one thread
// only, so nobody else may touch the channel or its session while the pump exists.
class SshPump {
 public:
  explicit SshPump(ssh_channel channel);
  SshPump(const SshPump&) = delete;
  SshPump& operator=(const SshPump&) = delete;
  ~SshPump();

  int fd() const { return sockets_.ours.get(); }
  std::string ErrorOutput() const;
  // The command's. If the server tells it, it is here before the socket's stream ends.
  std::optional<int> exit_status() const;

 private:
  // In the order of precedence.
  enum class Step : uint8_t {
    kIdle,   // Nothing could be moved without waiting.
    kMoved,  // There may be more.
    kEnded,  // The channel or the socket has closed.
  };

  void Run();
  void MoveUntilEnd();
  void AwaitExitStatus();
  void SetExitStatus(std::optional<int> status);
  Step ReadErrorOutput();
  Step MoveFromTarget();
  Step MoveToTarget();
  void Wait() const;

  ssh_channel channel_;
  SocketPair sockets_;
  Pipe stop_;  // Closing it ends a Wait.
  std::atomic<bool> is_stopping_ = false;
  std::string from_target_;  // Not yet accepted by the socket.
  std::string to_target_;    // Not yet accepted by the channel.
  bool has_sent_end_ = false;
  mutable std::mutex mutex_;  // Guards the next two.
  std::string error_output_;
  std::optional<int> exit_status_;
  std::thread thread_;  // Declared last, since it uses all the rest from its start.
};

}  // namespace xprof
