#include "target/inject/client/agent_link.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "target/base/unix_socket.h"

namespace xprof {
namespace tracer {
namespace {

// One request and its reply. It allocates nothing, and needs little stack.
class AgentConnection {
 public:
  explicit AgentConnection(uint64_t timeout_ns) : budget_(timeout_ns) {}

  bool Send(std::initializer_list<RequestPart> parts) {
    // The agent reads one request at a time. A signal handler's request would wait for the one that it has
    // interrupted.
    const BlockedSignals blocked;
    if (!Connect()) return false;

    for (const RequestPart& part : parts) {
      if (!SendPart(part)) return false;
    }
    return shutdown(socket_.get(), SHUT_WR) == 0;
  }

  uint32_t ReceiveReply(UniqueFd* attached) {
    // No reply is longer, and each comes in one piece. A string holds this much without allocating.
    constexpr size_t kMaxReplyBytes = 8;
    char bytes[kMaxReplyBytes];
    ssize_t count = 0;
    do {
      count = ReceiveSome(socket_.get(), bytes, sizeof bytes, attached);
    } while (count < 0 && WaitToRetry(POLLIN));
    if (count <= 0) return 0;

    TraceReply reply;
    const bool is_valid = DecodeRecord(std::string(bytes, static_cast<size_t>(count)), reply);
    return is_valid ? reply.number : 0;
  }

  bool has_timed_out() const { return has_timed_out_; }

 private:
  bool Connect() {
    socket_.Reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, /*protocol=*/0));
    if (!socket_) return false;

    const LocalAddress address = AgentAddress();
    while (connect(socket_.get(), address.get(), address.size) != 0) {
      const bool is_backlog_full = errno == EAGAIN;
      if (!is_backlog_full) return false;

      has_timed_out_ = !budget_.SleepBriefly();
      if (has_timed_out_) return false;
    }
    return true;
  }

  bool SendPart(const RequestPart& part) {
    size_t sent_bytes = 0;
    while (sent_bytes < part.size) {
      const ssize_t count = send(socket_.get(), part.data + sent_bytes, part.size - sent_bytes, MSG_NOSIGNAL);
      if (count >= 0) {
        sent_bytes += static_cast<size_t>(count);
      } else if (!WaitToRetry(POLLOUT)) {
        return false;
      }
    }
    return true;
  }

  // After a system call on the socket has failed. Returns false if it is not worth making again.
  bool WaitToRetry(short poll_events) {
    if (errno != EAGAIN && errno != EINTR) return false;

    has_timed_out_ = !budget_.HasTimeLeft();
    if (has_timed_out_) return false;

    pollfd awaited{socket_.get(), poll_events};
    poll(&awaited, 1, WaitBudget::kLongestSleepNs / kMillisecond);
    return true;
  }

  const InvisibleSystemCalls invisible_;  // Declared first, so that it also covers the closing of the socket.
  WaitBudget budget_;
  UniqueFd socket_;
  bool has_timed_out_ = false;
};

}  // namespace

uint32_t SendToAgent(std::initializer_list<RequestPart> parts, uint64_t timeout_ns, UniqueFd* attached) {
  if (!IsTracing()) return 0;

  AgentConnection connection(timeout_ns);
  const uint32_t reply = connection.Send(parts) ? connection.ReceiveReply(attached) : 0;
  if (connection.has_timed_out()) TurnOff("the agent did not answer in time, and the app went on without it");
  return reply;
}

void TurnOff(const char* reason) noexcept {
  if (!MarkTracingOff()) return;

  // No reply is awaited, since the agent may be what has failed. If it recovers, it finds the notice.
  AgentConnection connection(/*timeout_ns=*/kSecond);
  connection.Send({EncodeRecord(StoppedNotice()), reason});
}

}  // namespace tracer
}  // namespace xprof
