// The driver for all that the agent's user runs on the target.
//
//   sampler --samples--> UserFilter -------------------------------> recorder
//      ^ offers            ^    '--> CpuLedger --> UnsampledTime ------^
//   Census ----looks-------'
//
// The sampler is the best that the kernel allows; see UserSampling. The census finds the CPU time of every
// process without one, so whatever the sampler misses is still in the profile.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "drivers/perf_event/perf_features.h"
#include "drivers/source/driver.h"
#include "drivers/source/process_offers.h"
#include "drivers/user/census.h"
#include "drivers/user/cpu_ledger.h"
#include "drivers/user/process_table.h"
#include "drivers/user/unsampled_time.h"
#include "drivers/user/user_filter.h"
#include "target/record/trace_sink.h"

namespace xprof {

// The census runs on the main thread. The probe fails only if that cannot work.
class UserDriver final : public Driver {
 public:
  UserDriver(SamplingRequest request, SampleSink& samples, TraceSink& traces);

  Problem Probe(pid_t pid) override;
  DriverDescription Describe() const override;
  void Start() override;
  void OnChildStatus(pid_t tid, int status) override;
  uint64_t Tick(uint64_t now_ns) override;
  void SetPaused(bool is_paused) override;
  void Finish() override;
  std::vector<TotalRecord> Totals() override;

 private:
  void ChooseSampler();
  Problem TryPerfEvent(const PerfFeatures& features, UserSampling sampling);
  void ExplainSampling();
  void TakeLook();
  void OfferActiveProcesses(const Look& look);

  const SamplingRequest request_;
  TraceSink& traces_;
  const ProcessTable table_;
  ProcessOffers offers_;
  std::atomic<bool> is_paused_;

  // Probe sets these.
  UserSampling sampling_ = UserSampling::kNone;
  Problem why_not_better_;
  std::unique_ptr<UnsampledTime> unsampled_;
  std::unique_ptr<CpuLedger> ledger_;
  UserFilter filter_;
  std::unique_ptr<Driver> sampler_;  // Null for UserSampling::kNone. Its threads use all the above.
  DriverDescription description_;

  std::unique_ptr<Census> census_;
  Look held_look_;  // See TakeLook().
  bool was_paused_at_last_look_;
  bool was_last_look_in_pause_ = false;  // For all of its time.
  uint64_t next_look_ns_ = 0;
  uint64_t mean_look_cost_ns_ = 0;
};

// Adds what the driver could not do on this target. `info` must have its drivers.
void ProbeUserSampling(TargetInfo& info);

}  // namespace xprof
