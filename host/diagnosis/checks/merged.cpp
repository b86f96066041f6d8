// What comes of joining results that were taken apart.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "host/diagnosis/checks/checks.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Later runs, and streams that broke off at their start, have no place on the timeline.
bool IsRecordedFirstRun(const StreamInfo& stream) { return stream.IsFirstRun() && stream.IsDescribed(); }

bool KnowsWallClock(const StreamInfo& stream) { return stream.start.unix_ns != 0; }

TimeRange SpanOnTimeline(const StreamInfo& stream) {
  return {.from_ns = stream.delay_ns, .until_ns = stream.ToResultClock(stream.end.time_ns)};
}

const std::string& OriginName(const Profile& profile, const StreamInfo& stream) {
  return profile.manifest.origins[stream.origin].name;
}

void CheckWallClocks(const Profile& profile, Findings& findings) {
  std::set<std::string> names;
  for (const StreamInfo& stream : profile.streams) {
    if (IsRecordedFirstRun(stream) && !KnowsWallClock(stream)) names.insert(OriginName(profile, stream));
  }
  if (names.empty()) return;
  findings.push_back(
      Warning(fmt::format("The time of day of {} is not known, so it is placed at the start. Sums are right, "
                          "but the timeline and "
                          "-time-filter are not; profile with xprof itself for those.",
                          Join({names.begin(), names.end()}, ", "))));
}

void CheckGapsBetweenOrigins(const Profile& profile, Findings& findings) {
  std::vector<TimeRange> spans;
  for (const StreamInfo& stream : profile.streams) {
    if (IsRecordedFirstRun(stream)) spans.push_back(SpanOnTimeline(stream));
  }
  std::ranges::sort(spans, {}, &TimeRange::from_ns);

  uint64_t covered_until_ns = 0;
  uint64_t gaps_ns = 0;
  for (const TimeRange& span : spans) {
    if (span.from_ns > covered_until_ns) gaps_ns += span.from_ns - covered_until_ns;
    covered_until_ns = std::max(covered_until_ns, span.until_ns);
  }
  if (gaps_ns == 0) return;
  findings.push_back(Note(fmt::format(
      "Elapsed Time includes {} between the merged results. If they were taken at once, the clocks of the "
      "machines on which xprof ran disagree.",
      Duration(gaps_ns))));
}

// As when one result is of an app, and another of the whole system meanwhile.
void CheckProcessesSampledTwice(const Profile& profile, Findings& findings) {
  using HostPidAndName = std::tuple<std::string, uint32_t, std::string>;
  std::map<HostPidAndName, std::set<uint32_t>> streams_of_process;
  for (const ThreadInfo& thread : profile.threads) {
    const StreamInfo& stream = profile.streams[thread.stream];
    if (!IsRecordedFirstRun(stream) || !KnowsWallClock(stream)) continue;

    const ProcessRecord& process = profile.processes[thread.process];
    std::set<uint32_t>& streams = streams_of_process[{stream.description.host, process.pid, process.name}];
    if (!streams.insert(thread.stream).second) continue;

    const TimeRange span = SpanOnTimeline(stream);
    for (const uint32_t index : streams) {
      const StreamInfo& other = profile.streams[index];
      const TimeRange other_span = SpanOnTimeline(other);
      const bool overlaps = span.from_ns < other_span.until_ns && other_span.from_ns < span.until_ns;
      if (other.origin == stream.origin || !overlaps) continue;
      findings.push_back(Warning(fmt::format(
          "{} and {} both sampled {} (PID {}) on {} at the same time, so its time counts twice. Merge again "
          "without one of them.",
          OriginName(profile, other), OriginName(profile, stream), process.name, process.pid,
          stream.description.host)));
      return;
    }
  }
}

void CheckAnalysesOfOrigins(const Profile& profile, Findings& findings) {
  std::set<std::string> analyses;
  for (const Origin& origin : profile.manifest.origins) analyses.insert(origin.analysis);
  if (analyses.size() < 2) return;
  findings.push_back(Note(fmt::format(
      "The merged results are of different types ({}). Each column covers only those that measured it.",
      Join({analyses.begin(), analyses.end()}, ", "))));
}

}  // namespace

void CheckMerge(const Profile& profile, Findings& findings) {
  if (profile.manifest.origins.empty()) return;
  CheckProcessesSampledTwice(profile, findings);
  CheckWallClocks(profile, findings);
  CheckGapsBetweenOrigins(profile, findings);
  CheckAnalysesOfOrigins(profile, findings);
}

}  // namespace xprof
