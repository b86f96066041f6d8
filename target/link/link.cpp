#include "target/link/link.h"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <chrono>
#include <utility>

namespace xprof {
namespace {

constexpr int kHeartbeatMs = 1000;
constexpr int kNoPollTimeout = -1;

void MakeNonBlocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace

Link::Link(int in_fd, int out_fd, unsigned silence_limit_s, const std::string& greeting)
    : in_fd_(in_fd), out_fd_(out_fd), silence_limit_s_(silence_limit_s) {
  MakeNonBlocking(in_fd);
  MakeNonBlocking(out_fd);
  reader_ = std::thread([this] { Fail(ReadFrames()); });
  try {
    writer_ = std::thread([this, greeting] {
      if (WriteUnlessDown(greeting)) WriteFrames();
    });
  } catch (...) {
    Close();
    reader_.join();
    throw;
  }
}

Link::~Link() {
  Close();
  reader_.join();
  writer_.join();
}

void Link::Send(Channel channel, std::string payload) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (state_ != LinkState::kOpen) return;
  flow_.Queue(channel, std::move(payload));
  sendable_.notify_one();
}

bool Link::SendPaced(Channel channel, std::string payload) {
  std::unique_lock<std::mutex> lock(mutex_);
  const auto has_room_or_is_down = [&] {
    return flow_.QueuedBytes(channel) < kBulkFrameBytes || state_ != LinkState::kOpen;
  };
  signals(channel).drained.wait(lock, has_room_or_is_down);
  if (state_ != LinkState::kOpen) return false;

  flow_.Queue(channel, std::move(payload));
  sendable_.notify_one();
  return true;
}

bool Link::Receive(Channel channel, std::string& payload, uint64_t timeout_ns) {
  std::unique_lock<std::mutex> lock(mutex_);
  const auto has_payload_or_is_down = [&] { return flow_.HasPayload(channel) || state_ != LinkState::kOpen; };
  if (timeout_ns == kForever) {
    signals(channel).arrived.wait(lock, has_payload_or_is_down);
  } else if (timeout_ns > 0) {
    signals(channel).arrived.wait_for(lock, std::chrono::nanoseconds(timeout_ns), has_payload_or_is_down);
  }
  if (!flow_.HasPayload(channel)) return false;

  payload = flow_.TakePayload(channel);
  if (flow_.OwesCredit(channel)) sendable_.notify_one();
  return true;
}

size_t Link::Backlog(Channel channel) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return flow_.QueuedBytes(channel);
}

uint64_t Link::bytes_received() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return bytes_received_;
}

LinkState Link::state() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return state_;
}

void Link::SetSilenceLimit(unsigned limit_s) {
  silent_s_ = 0;
  silence_limit_s_ = limit_s;
}

// Only the first failure counts, since the later ones follow from it.
void Link::Fail(LinkState state) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (state_ != LinkState::kOpen) return;
  state_ = state;

  WriteAll(down_.write_end.get(), "x");
  sendable_.notify_all();
  for (ChannelSignals& channel : signals_) {
    channel.arrived.notify_all();
    channel.drained.notify_all();
  }
}

// Returns why there are no more frames.
LinkState Link::ReadFrames() {
  char header_bytes[kFrameHeaderBytes];
  while (ReadExactly(header_bytes, sizeof header_bytes)) {
    FrameHeader header;
    if (!ParseFrameHeader(header_bytes, header)) return LinkState::kGarbled;

    std::string payload(header.payload_bytes, '\0');
    if (!ReadExactly(&payload[0], payload.size())) break;
    if (!Accept(header, std::move(payload))) return LinkState::kGarbled;
  }
  return LinkState::kClosed;
}

bool Link::Accept(const FrameHeader& header, std::string payload) {
  const std::lock_guard<std::mutex> lock(mutex_);
  bytes_received_ += kFrameHeaderBytes + payload.size();
  if (!flow_.Accept(header, std::move(payload))) return false;

  if (!header.is_credit) {
    signals(header.channel).arrived.notify_all();
  } else if (flow_.QueuedBytes(header.channel) > 0) {
    sendable_.notify_one();
  }
  return true;
}

bool Link::ReadExactly(void* data, size_t size) {
  size_t done = 0;
  while (done < size) {
    std::array<pollfd, 2> watched{{{in_fd_, POLLIN, 0}, {down_.read_end.get(), POLLIN, 0}}};
    const int ready_count = poll(watched.data(), watched.size(), kHeartbeatMs);
    if (ready_count == 0) CountSilentSecond();
    const bool is_readable = watched[0].revents != 0;
    const bool is_down = watched[1].revents != 0;
    if (is_down) return false;
    if (!is_readable) continue;

    const ssize_t count = read(in_fd_, static_cast<char*>(data) + done, size - done);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return false;
    done += static_cast<size_t>(count);
    silent_s_ = 0;
  }
  return true;
}

// Counts timeouts instead of reading a clock, so that time spent suspended is not taken for silence.
void Link::CountSilentSecond() {
  const unsigned limit_s = silence_limit_s_;
  const unsigned silent_s = ++silent_s_;
  if (limit_s != 0 && silent_s >= limit_s) Fail(LinkState::kSilent);
}

// A failed write does not close the link: the reader first takes in what the peer had sent, and then does.
void Link::WriteFrames() {
  for (;;) {
    const std::string frame = AwaitNextFrame();
    if (frame.empty()) return;
    if (!WriteUnlessDown(frame)) return;
  }
}

// Gives a heartbeat after a second with nothing to send, and an empty string once the link is down.
std::string Link::AwaitNextFrame() {
  std::unique_lock<std::mutex> lock(mutex_);
  std::string frame;
  sendable_.wait_for(lock, std::chrono::milliseconds(kHeartbeatMs), [&] {
    frame = flow_.TakeNextFrame();
    return !frame.empty() || state_ != LinkState::kOpen;
  });
  if (state_ != LinkState::kOpen) return {};
  if (frame.empty()) return HeartbeatFrame();

  for (ChannelSignals& channel : signals_) channel.drained.notify_all();
  return frame;
}

bool Link::WriteUnlessDown(const std::string& bytes) {
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = write(out_fd_, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += static_cast<size_t>(count);
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) return false;

    std::array<pollfd, 2> watched{{{out_fd_, POLLOUT, 0}, {down_.read_end.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), kNoPollTimeout);
    const bool is_down = watched[1].revents != 0;
    if (is_down) return false;
  }
  return true;
}

}  // namespace xprof
