#include "drivers/source/process_offers.h"

#include <algorithm>
#include <utility>

namespace xprof {

void ProcessOffers::Offer(const std::vector<uint32_t>& pids) {
  const std::lock_guard<std::mutex> lock(mutex_);
  bool has_newcomer = false;
  for (const uint32_t pid : pids) {
    if (last_offered_.count(pid) == 0) has_newcomer = true;
    if (std::find(waiting_.begin(), waiting_.end(), pid) == waiting_.end()) waiting_.push_back(pid);
  }
  last_offered_ = {pids.begin(), pids.end()};

  // The pipe never holds more than this byte, so neither end can block.
  if (has_newcomer && !has_news_) has_news_ = WriteAll(news_.write_end.get(), "x");
}

std::vector<uint32_t> ProcessOffers::Take() {
  const std::lock_guard<std::mutex> lock(mutex_);
  char byte = 0;
  if (has_news_) ReadSome(descriptor(), &byte, sizeof byte);
  has_news_ = false;
  return std::exchange(waiting_, {});
}

void ProcessOffers::SetRefusal(uint32_t pid, const Problem& refusal) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (refusal.failed()) {
    refusals_[pid] = refusal;
  } else {
    refusals_.erase(pid);
  }
}

Problem ProcessOffers::RefusalOf(uint32_t pid) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto found = refusals_.find(pid);
  return found != refusals_.end() ? found->second : Problem();
}

Problem ExplainHiddenProcess() {
  return {"the kernel hides a process that has changed its rights, such as an SSH server or a setuid program",
          "log in as root, or run 'sudo sysctl kernel.perf_event_paranoid=0' on the target"};
}

}  // namespace xprof
