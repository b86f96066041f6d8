#include "gpu/common/agent_link.h"

#include <cstdlib>

#include "target/protocol/trace_socket.h"

namespace xprof {
namespace {

struct Settings {
  Settings() {
    const char* value = std::getenv(kTraceVariable);
    const char* colon = value != nullptr ? std::strchr(value, ':') : nullptr;
    if (colon == nullptr) return;
    socket_name.assign(value, colon);
    flags = std::strtoul(colon + 1, nullptr, 10);
    is_on = true;
  }

  std::string socket_name;
  unsigned long flags = 0;
  std::atomic<bool> is_on = false;
};

}  // namespace

bool IsTracing() { return Immortal<Settings>().is_on.load(std::memory_order_relaxed); }

bool HasFlag(TraceFlag flag) { return (Immortal<Settings>().flags & flag) != 0; }

uint32_t SendToAgent(const std::string& request, UniqueFd* attached) {
  const UniqueFd socket = ConnectLocally(Immortal<Settings>().socket_name);
  TraceReply reply;
  if (socket && SendWhole(socket.get(), request)) DecodeRecord(ReceiveWhole(socket.get(), attached), reply);
  return reply.number;
}

void TurnOff(const char* why) noexcept {
  if (!Immortal<Settings>().is_on.exchange(false)) return;
  try {
    Note(std::string("Tracing stopped early in one process, so its counts are too low: ") + why + ".",
         Severity::kWarning);
  } catch (const std::exception&) {  // There is nobody else to tell.
  }
}

}  // namespace xprof
