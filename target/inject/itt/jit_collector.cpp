// The collector for Intel's JIT profiling interface, which a program's stub loads through
// INTEL_JIT_PROFILER64.
#include "target/inject/client/agent_link.h"

namespace xprof {
namespace {

enum Event : int { kLoad = 13, kUpdate = 15, kLoadV2 = 21, kLoadV3 = 22 };

struct LineEntry {
  unsigned end_offset;
  unsigned line;
};

// All versions start alike. The first has a class id where later ones have the class's file.
struct Method {
  unsigned id;
  const char* name;
  const char* address;
  unsigned size;
  unsigned line_count;
  const LineEntry* lines;
  const char* rest[3];
};

void Describe(const Method& method, bool is_first_version) {
  GeneratedFunctionRecord function{0,           NowNs(),    true, reinterpret_cast<uint64_t>(method.address),
                                   method.size, method.name};
  const char* file = method.rest[is_first_version ? 2 : 1];
  function.source_file = file != nullptr ? file : "";
  for (unsigned index = 0; method.lines != nullptr && index < method.line_count; ++index) {
    function.lines.push_back({index == 0 ? 0 : method.lines[index - 1].end_offset, method.lines[index].line});
  }
  AskAgent(function);
}

}  // namespace
}  // namespace xprof

// 1 means that sampling is on.
extern "C" int Initialize() { return xprof::IsTracing() ? 1 : 0; }

extern "C" int NotifyEvent(int event, void* data) {
  using namespace xprof;
  const bool is_first_version = event == kLoad || event == kUpdate;
  const auto* method = static_cast<const Method*>(data);
  if ((is_first_version || event == kLoadV2 || event == kLoadV3) && method != nullptr &&
      method->name != nullptr) {
    Guarded([&] { Describe(*method, is_first_version); });
  }
  return 1;
}
