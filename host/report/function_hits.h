// The weights of one function's lines and instructions, for -source-object.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "host/model/profile.h"
#include "host/report/report_options.h"

namespace xprof {

struct Hit {
  std::vector<uint64_t> self;  // By metric. It is empty where only what is called there has samples.
  uint64_t total = 0;          // Of the query's metric, with all that is called there.
};
using HitsByLine = std::map<uint32_t, Hit>;
using HitsByAddress = std::map<uint64_t, Hit>;  // ELF addresses. That of a call may be its last byte.

// In the function, and in what was inlined into it.
struct FunctionHits {
  std::map<uint32_t, HitsByLine> by_file;
  std::map<uint32_t, HitsByAddress> by_image;
};

// Empty if the profile has no such function, or no sample under it.
FunctionHits CountHits(const Profile& profile, const ReportOptions& options);
// Says why CountHits found none.
[[noreturn]] void RefuseFunctionWithoutHits(const Profile& profile, const ReportOptions& options);

// The lines with hits, and as context the cold ones between two that are close. They are in order.
std::vector<uint32_t> LinesToList(const HitsByLine& hits);

}  // namespace xprof
