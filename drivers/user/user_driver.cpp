#include "drivers/user/user_driver.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "drivers/perf/perf_driver.h"
#include "drivers/perf_event/event_set.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/user/interrupt_sampler.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr const char* kProcDriverName = "/proc";
constexpr uint64_t kShortestLookGapNs = 10 * kMillisecond;

const MetricRecord* FindMetricOf(const DriverDescription& description, uint32_t id) {
  for (const MetricRecord& metric : description.metrics) {
    if (metric.id == id) return &metric;
  }
  return nullptr;
}

}  // namespace

UserDriver::UserDriver(SamplingRequest request, SampleSink& samples, TraceSink& traces)
    : request_(std::move(request)),
      traces_(traces),
      is_paused_(request_.starts_paused),
      filter_(table_, offers_, samples),
      was_paused_at_last_look_(request_.starts_paused) {}

Problem UserDriver::Probe(pid_t /*pid*/) {
  // The target would otherwise seem idle.
  uint64_t own_cpu_ns = 0;
  if (table_.List().empty() || !table_.ReadCpuTime(static_cast<uint32_t>(getpid()), own_cpu_ns)) {
    return {"the target's processes and their CPU time cannot be read",
            "mount /proc there, with 'sudo mount -t proc proc /proc'"};
  }

  ChooseSampler();
  description_.name = kProcDriverName;
  if (sampler_) description_ = sampler_->Describe();

  // CPU time that nothing samples still tells when the target worked.
  const bool samples_clock = FindMetricOf(description_, kCpuTimeMetric) != nullptr;
  if (!samples_clock) {
    description_.metrics.push_back(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kShortestLookGapNs));
  }
  const UserSampling clock_sampling = samples_clock ? sampling_ : UserSampling::kNone;
  unsampled_ = std::make_unique<UnsampledTime>(clock_sampling, offers_, traces_);

  CpuLedger::Sampling sampling;
  sampling.interval_ns = FindMetricOf(description_, kCpuTimeMetric)->period;
  sampling.samples_kernel = description_.samples_kernel;
  const auto report = [this](const Shortfall& shortfall) { unsampled_->Add(shortfall); };
  ledger_ = std::make_unique<CpuLedger>(sampling, report);
  filter_.Connect(*ledger_, /*sees_every_process=*/sampling_ == UserSampling::kSystem);
  return {};
}

void UserDriver::ChooseSampler() {
  const PerfFeatures features = ProbePerfFeatures();
  why_not_better_ = TryPerfEvent(features, UserSampling::kSystem);
  if (sampler_) return;

  const Problem no_attaching = TryPerfEvent(features, UserSampling::kAttaching);
  if (sampler_) return;
  why_not_better_ = no_attaching;
  if (!request_.may_stop_attached) return;

  SamplingRequest request = request_;
  request.offers = &offers_;
  sampler_ = std::make_unique<InterruptSampler>(KernelTraceeAccess(), request, filter_);
  sampling_ = UserSampling::kStopping;
}

Problem UserDriver::TryPerfEvent(const PerfFeatures& features, UserSampling sampling) {
  const bool attaches = sampling == UserSampling::kAttaching;
  SamplingRequest request = request_;
  request.measures_waits = false;
  request.reach = attaches ? SamplingRequest::Reach::kRunningProcess : SamplingRequest::Reach::kSystem;
  request.offers = attaches ? &offers_ : nullptr;

  // The rings need events on some process for the whole run. The keeper lives that long, and only waits.
  auto driver = std::make_unique<PerfDriver>(features, request, filter_);
  Problem problem = driver->Probe(attaches ? getppid() : 0);
  if (problem.failed()) return problem;
  sampler_ = std::move(driver);
  sampling_ = sampling;
  return {};
}

DriverDescription UserDriver::Describe() const { return description_; }

void UserDriver::Start() {
  ExplainSampling();
  if (sampler_) sampler_->Start();
  census_ = std::make_unique<Census>(table_, NowNs());
}

void UserDriver::ExplainSampling() {
  const std::string& what = why_not_better_.what;
  const std::string& remedy = why_not_better_.remedy;
  NoteRecord note{Severity::kNote, "", NoteTopic::kRun};
  switch (sampling_) {
    case UserSampling::kSystem:
      note.text = "The whole system was sampled, and this user's processes were kept.";
      break;
    case UserSampling::kAttaching:
      note.text = "Each process of this user was attached to when it first ran, because " + what +
                  ". To miss nothing, " + remedy + ".";
      break;
    case UserSampling::kStopping:
      note.text = "The processes of this user were stopped for each sample, because " + what +
                  ". For a better profile, " + remedy + ".";
      break;
    case UserSampling::kNone:
      note.text = "There are no samples, only the CPU time of each process, because " + what +
                  ". To see functions, " + remedy + ", or pass -knob stop-attached-process=true.";
      note.severity = Severity::kWarning;
      note.topic = NoteTopic::kEveryReport;
      break;
  }
  traces_.OnTopicalNote(note);

  const auto is_only_counted = [](const MetricRecord& metric) {
    return metric.IsEvent() && !metric.IsSampled();
  };
  const std::vector<MetricRecord>& metrics = description_.metrics;
  if (sampling_ == UserSampling::kSystem && std::any_of(metrics.begin(), metrics.end(), is_only_counted)) {
    traces_.OnNote(Severity::kNote,
                   "The counts of events that have no samples include all other users and xprof.");
  }
}

void UserDriver::OnChildStatus(pid_t tid, int status) {
  if (sampler_) sampler_->OnChildStatus(tid, status);
}

uint64_t UserDriver::Tick(uint64_t now_ns) {
  // The looks may take this part of one CPU. On a slow card, or one with many processes, they come less
  // often.
  constexpr uint64_t kGapInLookCosts = 50;
  constexpr uint64_t kLongestLookGapNs = 100 * kMillisecond;
  constexpr uint64_t kLooksInMean = 16;

  if (now_ns >= next_look_ns_) {
    const uint64_t before_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
    TakeLook();
    const uint64_t cost_ns = NowNs(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    mean_look_cost_ns_ = (mean_look_cost_ns_ * (kLooksInMean - 1) + cost_ns) / kLooksInMean;
    const uint64_t affordable_gap_ns = std::min(mean_look_cost_ns_ * kGapInLookCosts, kLongestLookGapNs);
    next_look_ns_ = now_ns + std::max(affordable_gap_ns, kShortestLookGapNs);
  }
  return sampler_ ? std::min(next_look_ns_, sampler_->Tick(now_ns)) : next_look_ns_;
}

void UserDriver::TakeLook() {
  // A sample may wait this long in a ring and in the queue while nothing else is reported.
  constexpr uint64_t kLongestSampleDelayNs = 500 * kMillisecond;

  Look look = census_->TakeLook(NowNs());
  const bool is_paused = is_paused_;
  look.is_in_pause = std::exchange(was_paused_at_last_look_, is_paused) && is_paused;
  look.was_earlier_in_pause = std::exchange(was_last_look_in_pause_, look.is_in_pause);

  if (sampling_ == UserSampling::kStopping) {
    // The stops that follow a look sample the time that it has shown, so the ledger gets it after them.
    filter_.AddLook(std::exchange(held_look_, look), /*patience_ns=*/0);
  } else {
    filter_.AddLook(look, sampler_ ? kLongestSampleDelayNs : 0);
  }
  const bool wants_offers =
      sampling_ == UserSampling::kAttaching || (sampling_ == UserSampling::kStopping && !is_paused);
  if (wants_offers) OfferActiveProcesses(look);
}

void UserDriver::OfferActiveProcesses(const Look& look) {
  std::vector<uint32_t> pids;
  for (const ProcessActivity& activity : look.activities) {
    if (activity.is_users) pids.push_back(activity.pid);
  }
  offers_.Offer(pids);
}

void UserDriver::SetPaused(bool is_paused) {
  is_paused_ = is_paused;
  if (sampler_) sampler_->SetPaused(is_paused);
}

void UserDriver::Finish() {
  // The time of the children that ended unseen comes one look late.
  TakeLook();
  TakeLook();
  if (sampler_) sampler_->Finish();
  filter_.AddLook(std::move(held_look_), /*patience_ns=*/0);
  filter_.Finish();
  unsampled_->WriteNotes(filter_.WeightOf(kCpuTimeMetric), ledger_->UnknownOwnersNs());
}

// The kernel's counts may include other users and the agent, or a process twice. CPU time needs no total,
// since all of it is in the samples.
std::vector<TotalRecord> UserDriver::Totals() {
  std::vector<TotalRecord> totals;
  if (!sampler_) return totals;
  for (TotalRecord total : sampler_->Totals()) {
    if (total.metric == kCpuTimeMetric) continue;
    const MetricRecord* metric = FindMetricOf(description_, total.metric);
    if (metric != nullptr && metric->IsSampled()) total.total = filter_.WeightOf(total.metric);
    totals.push_back(total);
  }
  return totals;
}

void ProbeUserSampling(TargetInfo& info) {
  for (const DriverStatus& driver : info.drivers) {
    if (driver.name == kPerfEventDriverName) info.no_user_sampling = driver.unusable;
  }
  info.no_system_sampling = info.no_user_sampling;
  if (info.no_user_sampling.failed()) return;

  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kCpuClock;
  attr.flags = perf::kDisabled;
  if (OpenPerfEvent(attr, kEveryTask, OnlineCpus().front())) return;
  info.no_system_sampling = ExplainEventRefusal(errno, SamplingRequest::Reach::kSystem);
}

}  // namespace xprof
