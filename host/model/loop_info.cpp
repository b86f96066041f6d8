#include "host/model/loop_info.h"

#include <utility>

#include "target/base/text.h"

namespace xprof {

std::string LoopInfo::SlowedBy() const {
  const std::pair<const char*, size_t> counts[] = {{"divides and roots", work.divides_and_roots},
                                                   {"gathers", work.gathers},
                                                   {"calls", calls.size()},
                                                   {"atomics", work.atomics},
                                                   {"spills", work.spills}};
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    if (count > 0) parts.push_back(std::string(kind) + ": " + std::to_string(count));
  }
  return Join(parts, "; ");
}

}  // namespace xprof
