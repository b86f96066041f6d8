// Puts the CPU time that has no samples into the profile, and tells the user how much it is and why.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "drivers/source/process_offers.h"
#include "drivers/user/cpu_ledger.h"
#include "target/record/trace_sink.h"

namespace xprof {

// How the user's processes are sampled.
enum class UserSampling : uint8_t {
  kSystem,     // Every CPU is, and their samples are kept.
  kAttaching,  // Each gets events when it is found running.
  kStopping,   // Each is stopped now and then, through ptrace.
  kNone,       // Not at all.
};

// The time becomes samples on a frame that names the cause, so every report shows when and in which process
// the target worked. For one thread at a time.
class UnsampledTime {
 public:
  // Both must outlive this.
  UnsampledTime(UserSampling sampling, const ProcessOffers& offers, TraceSink& sink)
      : sampling_(sampling), offers_(offers), sink_(sink) {}

  void Add(const Shortfall& shortfall);
  // At the end of the run. See CpuLedger for the last argument.
  void WriteNotes(uint64_t sampled_ns, uint64_t unknown_owners_ns) const;

 private:
  struct Cause {
    const char* frame;
    std::string words;  // They follow the amount of time.
    Problem refusal;
  };
  struct Sum {
    uint64_t cpu_ns = 0;
    std::string words;
    Problem refusal;
    std::set<std::string> programs;  // Some of those that were refused.
  };

  Cause CauseOf(const Shortfall& shortfall) const;
  void WriteSamples(const Shortfall& shortfall, const char* frame);

  const UserSampling sampling_;
  const ProcessOffers& offers_;
  TraceSink& sink_;
  std::map<std::string, TracedSite> sites_;  // By frame.
  std::map<std::string, Sum> sums_;          // By words and refusal.
};

}  // namespace xprof
