// A tracer's way to the agent. Nothing here prints, exits or throws into the app.
#pragma once

#include <exception>
#include <string>

#include "target/protocol/posix.h"
#include "target/protocol/trace.h"

namespace xprof {

// False when there is no agent.
bool IsTracing();
bool HasFlag(TraceFlag flag);

// Waits for the agent's reply, which is zero when there is none.
uint32_t SendToAgent(const std::string& request, UniqueFd* attached = nullptr);
template <typename Request>
uint32_t AskAgent(const Request& request) {
  return SendToAgent(EncodeRecord(request));
}
inline void Note(const std::string& text, Severity severity = Severity::kNote) {
  AskAgent(NoteRecord{severity, text});
}

void TurnOff(const char* why) noexcept;

// Runs a tracer's own work, unless tracing has been turned off.
template <typename Work>
void Guarded(Work work) noexcept {
  try {
    if (IsTracing()) work();
  } catch (const std::exception& error) {
    TurnOff(error.what());
  }
}

// For state that must still be there while the app's destructors and other threads run.
template <typename T>
T& Immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace xprof
