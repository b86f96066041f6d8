#include "host/report/summary.h"

#include "host/diagnosis/diagnosis.h"
#include "host/report/advice_report.h"
#include "host/report/device_summary.h"
#include "host/report/event_summary.h"
#include "host/report/platform_summary.h"
#include "host/report/side_summary.h"
#include "host/report/stall_summary.h"
#include "host/report/titles.h"
#include "host/report/top_hotspots.h"
#include "host/report/wait_summary.h"

namespace xprof {
namespace {

void AddHeadline(const char* name, Cell value, Outline& outline) {
  outline.AddItem(name, std::move(value)).role = Outline::Role::kHeadline;
}

void AddCpuTime(const Profile& profile, const std::optional<TimeUse>& use, Outline& outline) {
  const MetricInfo* cpu_time = profile.CpuTime();
  const ExitRecord* exit = profile.Exit();
  if (cpu_time == nullptr && exit == nullptr) return;

  uint64_t shown_ns = 0;
  uint64_t unsampled_ns = 0;
  if (cpu_time != nullptr && cpu_time->IsSampled()) {
    shown_ns = cpu_time->sampled;
    unsampled_ns = profile.UnsampledCpuNs() + profile.AccountedCpuNs();
  } else {
    // A run that samples only events still has its CPU time, from a counter or from the kernel's account.
    shown_ns = cpu_time != nullptr ? cpu_time->counted : exit->user_ns + exit->system_ns;
    unsampled_ns = shown_ns;
  }
  AddHeadline(TitleOf(MetricRole::kCpuTime), Cell::Time(shown_ns), outline);
  if (use) AddTimeByActivity(*use, outline);
  outline.AddItem(title::kUnsampledCpuTime, Cell::Time(unsampled_ns));
  if (use) AddConcurrency(*use, outline);
}

void AddThreadsAndRanks(const Profile& profile, Outline& outline) {
  outline.AddItem("Total Thread Count", Cell::Count(profile.ThreadCount()));
  const size_t rank_count = profile.Ranks().size();
  if (rank_count > 0) outline.AddItem("Rank Count", Cell::Count(rank_count));
}

void AddSamplingFacts(const Profile& profile, Outline& outline) {
  const uint64_t paused_ns = profile.streams.empty() ? 0 : profile.streams.front().PausedNs();
  outline.AddItem("Paused Time", Cell::Time(paused_ns));
  AddHeadline(title::kSampleCount, Cell::Count(profile.SampledCount()), outline);

  const MetricInfo* cpu_time = profile.CpuTime();
  if (cpu_time != nullptr && cpu_time->IsSampled()) {
    outline.AddItem(title::kSamplingInterval, Cell::Time(cpu_time->period));
  }
  AddHeadline("Lost Samples", Cell::Count(profile.LostSampleCount()), outline);
  AddHeadline("Incomplete Stacks", Cell::Count(profile.IncompleteStackCount()), outline);

  const MetricInfo* hold_time = profile.MetricWith(MetricRole::kThreadHoldTime);
  if (hold_time != nullptr && hold_time->counted != 0) {
    outline.AddItem(hold_time->name, Cell::Time(hold_time->counted));
  }
}

void AddEndOfRun(const Profile& profile, Outline& outline) {
  Outline::Entry& exit_code = outline.AddItem("Application Exit Code");
  if (const ExitRecord* exit = profile.Exit()) {
    exit_code.value = Cell::Count(exit->code);
  } else {
    exit_code.value_for_people = "unknown";
  }
  outline.AddItem("Result State", Cell::Text(profile.IsComplete() ? "complete" : "incomplete"));
}

void AddFindings(const Profile& profile, const ReportOptions& options, Outline& outline) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kNote) {
      if (options.shows_advice) outline.AddNotice(Outline::Role::kNote, finding.text);
    } else {
      if (options.summary_has_warnings) outline.AddNotice(Outline::Role::kWarning, finding.text);
    }
  }
}

}  // namespace

Outline SummaryOf(const Profile& profile, const ReportOptions& options) {
  const std::optional<TimeUse> use = MeasureTimeUse(profile);
  Outline outline;
  outline.AddSection(title::kElapsedTime, Cell::Time(profile.ElapsedNs())).role = Outline::Role::kHeadline;
  AddCpuTime(profile, use, outline);
  AddWaitTotals(profile, outline);
  AddDerivedMetrics(profile, options, outline);
  AddThreadsAndRanks(profile, outline);
  AddSamplingFacts(profile, outline);
  AddEndOfRun(profile, outline);
  if (use && options.shows_advice) AddFirstAdvice(*use, outline);
  AddFindings(profile, options, outline);

  AddDeviceSummary(profile, options, outline);
  AddStallSummary(profile, options, outline);
  if (!profile.samples.empty()) outline.AddTable(title::kTopHotspots, TopHotspots(profile, options));
  AddCausesOfIdleTime(profile, options, outline);
  AddTopWaits(profile, options.query, outline);
  AddEventTable(profile, outline);
  AddSideSummaries(profile, options, outline);
  AddPlatformSummary(profile, outline);
  return outline;
}

void WriteSummary(const Profile& profile, const ReportOptions& options, Output& out) {
  SummaryOf(profile, options).Write(options.style, out);
}

}  // namespace xprof
