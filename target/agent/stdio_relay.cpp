#include "target/agent/stdio_relay.h"

#include <poll.h>

namespace xprof {

StdioRelay::StdioRelay(Link& link) : link_(link) {
  try {
    input_thread_ = std::thread([this] { RelayInput(); });
    outputs_[0].thread = std::thread([this] { RelayOutput(outputs_[0], Channel::kStdout); });
    outputs_[1].thread = std::thread([this] { RelayOutput(outputs_[1], Channel::kStderr); });
  } catch (...) {
    StopThreads();
    throw;
  }
}

StdioRelay::~StdioRelay() { StopThreads(); }

void StdioRelay::StopThreads() {
  is_stopping_ = true;
  CloseAppEnds();
  for (Output& output : outputs_) {
    output.stop.write_end.Reset();
    if (output.thread.joinable()) output.thread.join();
  }
  if (input_thread_.joinable()) input_thread_.join();
}

std::array<int, 3> StdioRelay::AppEnds() const {
  return {{input_.read_end.get(), outputs_[0].data.write_end.get(), outputs_[1].data.write_end.get()}};
}

void StdioRelay::CloseAppEnds() {
  input_.read_end.Reset();
  for (Output& output : outputs_) output.data.write_end.Reset();
}

void StdioRelay::CloseOutput(bool is_stderr) { outputs_[is_stderr ? 1 : 0].stop.write_end.Reset(); }

void StdioRelay::RelayInput() {
  constexpr uint64_t kStopCheckNs = 500 * kMillisecond;
  while (!is_stopping_ && link_.state() == LinkState::kOpen) {
    std::string bytes;
    if (!link_.Receive(Channel::kStdin, bytes, kStopCheckNs)) continue;
    if (bytes.empty() || !WriteAll(input_.write_end.get(), bytes)) break;
  }
  input_.write_end.Reset();
}

void StdioRelay::RelayOutput(Output& output, Channel channel) {
  for (;;) {
    pollfd ready[] = {{output.data.read_end.get(), POLLIN, 0}, {output.stop.read_end.get(), POLLIN, 0}};
    if (poll(ready, 2, -1) <= 0) continue;
    char block[Link::kBulkFrameBytes];
    const ssize_t count = ready[1].revents != 0 ? 0 : ReadSome(ready[0].fd, block, sizeof block);
    if (count <= 0 || !link_.SendPaced(channel, std::string(block, static_cast<size_t>(count)))) break;
  }
  output.data.read_end.Reset();
  link_.Send(channel, "");
}

}  // namespace xprof
