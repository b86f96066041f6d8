#include "target/inject/itt/jit_collector.h"

#include <cstdint>

#include "target/inject/client/agent_link.h"
#include "target/inject/itt/itt_abi.h"

namespace xprof {
namespace tracer {
namespace {

template <typename Method>
bool ReadJitMethod(const Method& method, GeneratedFunctionRecord& function) {
  if (method.name == nullptr) return false;
  function.name = method.name;
  function.address = reinterpret_cast<uintptr_t>(method.address);
  function.size = method.size;
  function.source_file = method.source_file != nullptr ? method.source_file : "";

  const unsigned line_count = method.lines != nullptr ? method.line_count : 0;
  uint64_t start_offset = 0;
  for (unsigned index = 0; index < line_count; ++index) {
    const JitLine& entry = method.lines[index];
    function.lines.push_back({start_offset, entry.line});
    start_offset = entry.end_offset;
  }
  return true;
}

void ForwardJitEvent(int event, const void* data) {
  GeneratedFunctionRecord function;
  if (!ReadJitEvent(event, data, function)) return;

  function.load_ns = NowNs();
  function.is_time_exact = true;
  AskAgent(function);
}

}  // namespace

bool ReadJitEvent(int event, const void* data, GeneratedFunctionRecord& function) {
  if (data == nullptr) return false;
  switch (event) {
    case kJitMethodLoad:
    case kJitMethodUpdate:
      return ReadJitMethod(*static_cast<const JitMethodV1*>(data), function);
    case kJitMethodLoadV2:
    case kJitMethodLoadV3:
      return ReadJitMethod(*static_cast<const JitMethodV2*>(data), function);
    default:
      return false;
  }
}

}  // namespace tracer
}  // namespace xprof

// The stub looks these two up by name.

extern "C" int Initialize() {
  using namespace xprof::tracer;
  return IsTracing() ? kJitSamplingOn : kJitNothingRunning;
}

extern "C" int NotifyEvent(int event, void* data) {
  using namespace xprof::tracer;
  constexpr int kSuccess = 1;
  RunIfTracing([&] { ForwardJitEvent(event, data); });
  return kSuccess;
}
