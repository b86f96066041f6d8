// Several channels over one duplex byte stream. Each has its own window, so a blocked terminal or a large
// file never holds up samples or control. All methods may be called from any thread.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "target/base/posix.h"
#include "target/format/fields.h"

namespace xprof {

// In order of priority. By convention an empty frame ends what a channel was carrying.
enum class Channel : uint8_t { kControl, kRecords, kStdin, kStdout, kStderr, kFiles };

enum class LinkState : uint8_t { kOpen, kClosed, kSilent, kGarbled };

class Link {
 public:
  static constexpr size_t kMaxFrameBytes = size_t{8} << 20;
  static constexpr size_t kBulkFrameBytes = size_t{32} << 10;
  static constexpr uint64_t kForever = ~uint64_t{0};

  // Does not own the descriptors. The link fails after `silence_limit_s` without a byte from the peer, which
  // sends a heartbeat every second; zero waits for ever. SIGPIPE must be ignored or blocked.
  // `greeting` goes out before the first frame, and only if the constructor succeeds.
  Link(int in_fd, int out_fd, unsigned silence_limit_s, const std::string& greeting = "");
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Queues without waiting; the caller bounds the queue through Backlog().
  void Send(Channel channel, std::string payload);
  // Waits while the channel is behind. False once the link is down.
  bool SendPaced(Channel channel, std::string payload);
  template <typename Message>
  void SendControl(const Message& message) {
    Send(Channel::kControl, EncodeRecord(message));
  }

  // False on timeout, or once the link is down and the channel's frames are used up.
  bool Receive(Channel channel, std::string& payload, uint64_t timeout_ns = kForever);

  size_t Backlog(Channel channel) const;
  uint64_t bytes_received() const;
  LinkState state() const;

  // The silence so far does not count towards the new limit.
  void SetSilenceLimit(unsigned limit_s);

  // Ends every wait.
  void Close() { Fail(LinkState::kClosed); }

 private:
  static constexpr size_t kChannelCount = 6;

  struct Lane {
    std::deque<std::string> outgoing;
    size_t outgoing_bytes = 0;
    size_t in_flight = 0;  // Sent, and not yet consumed by the peer.
    std::deque<std::string> incoming;
    size_t incoming_bytes = 0;
    size_t credit_due = 0;  // Consumed here, and not yet reported to the peer.
    std::condition_variable arrived;
    std::condition_variable drained;
  };

  void ReadFrames();
  bool Accept(uint8_t tag, std::string payload);
  bool ReadExactly(void* data, size_t size);
  void CountSilentSecond();
  void WriteFrames();
  std::string TakeNextFrame();
  bool WriteUnlessDown(const std::string& bytes);
  void Fail(LinkState state);

  const int in_fd_;
  const int out_fd_;
  std::atomic<unsigned> silence_limit_s_;
  std::atomic<unsigned> silent_s_{0};
  Pipe down_;  // Readable once the link is down.
  mutable std::mutex mutex_;
  std::condition_variable sendable_;
  std::array<Lane, kChannelCount> lanes_;
  LinkState state_ = LinkState::kOpen;
  uint64_t bytes_received_ = 0;
  std::thread reader_;
  std::thread writer_;
};

}  // namespace xprof
