// Sets the CPU time that the census finds against the samples, and so knows what was missed, where and when.
// No system calls.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "drivers/user/census.h"

namespace xprof {

// CPU time of one of the user's processes that has no sample.
struct Shortfall {
  enum class Kind : uint8_t {
    kUnwatched,       // The sampler did not have the process.
    kSystemTime,      // It had, but it does not sample the kernel.
    kBetweenSamples,  // It had, and has missed this for any other reason.
    kEndedUnseen,     // The time is of the process's descendants.
  };

  Kind kind = Kind::kUnwatched;
  uint64_t cpu_ns = 0;
  uint32_t pid = 0;
  std::string name;
  uint32_t cpu = 0;
  uint64_t since_ns = 0;
  uint64_t until_ns = 0;
  bool is_in_pause = false;
};

// Samples and looks must come in time order. A sample that comes too late is set against later time, so no
// time counts twice for long.
class CpuLedger {
 public:
  struct Sampling {
    uint64_t interval_ns = 0;
    bool samples_kernel = false;
  };
  using Report = std::function<void(const Shortfall&)>;

  CpuLedger(const Sampling& sampling, Report report) : sampling_(sampling), report_(std::move(report)) {}

  // The sampler has had the process from its start.
  void OnBornWatched(uint32_t pid);
  void SetWatched(uint32_t pid, bool is_watched);
  void OnSample(uint32_t pid, uint64_t weight_ns);
  void OnActivity(const ProcessActivity& activity, const Look& look);
  // The process is gone, or is no longer the user's.
  void Close(uint32_t pid);
  void CloseAll();

  // The time in processes that ended unseen, and whose parents are not the user's. Among them may be short
  // commands that the user has run through SSH.
  uint64_t UnknownOwnersNs() const;

 private:
  struct Account {
    int64_t balance_ns = 0;  // CPU time, less the samples and what was reported.
    uint64_t system_ns = 0;  // Not yet reported.
    bool is_watched = false;
    bool was_watched = false;  // Since before its latest activity.
    Shortfall latest;          // The place and time of that activity.
  };

  void AddUnseenTime(const ProcessActivity& activity, const Look& look);
  void ReportBalance(Account& account);
  void ReportPart(Shortfall place, Shortfall::Kind kind, uint64_t cpu_ns) const;
  int64_t LeastShortfallNs(const Account& account) const;

  const Sampling sampling_;
  const Report report_;
  std::map<uint32_t, Account> accounts_;  // By pid.
  // Of all ended processes. Their last moments and the unseen ones may have samples, which come in here
  // before their time does.
  int64_t ended_balance_ns_ = 0;
  uint64_t unknown_owners_ns_ = 0;
};

}  // namespace xprof
