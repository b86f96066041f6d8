// How running processes get from the one who finds them to the sampler, and its refusals back.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "target/base/posix.h"
#include "target/base/problem.h"

namespace xprof {

// A process is offered again each time that it has run, whether or not it is sampled already. Any thread may
// use this.
class ProcessOffers {
 public:
  // The most important come first.
  void Offer(const std::vector<uint32_t>& pids);
  // Those since the last call, each once.
  std::vector<uint32_t> Take();
  // It is readable from an offer that has a newcomer until Take().
  int descriptor() const { return news_.read_end.get(); }

  // A problem that has not failed takes an earlier one back.
  void SetRefusal(uint32_t pid, const Problem& refusal);
  Problem RefusalOf(uint32_t pid) const;

 private:
  const Pipe news_;

  mutable std::mutex mutex_;  // For the rest.
  std::vector<uint32_t> waiting_;
  std::set<uint32_t> last_offered_;
  bool has_news_ = false;
  std::map<uint32_t, Problem> refusals_;
};

// Why a process that this user owns may not be sampled by that user.
Problem ExplainHiddenProcess();

}  // namespace xprof
