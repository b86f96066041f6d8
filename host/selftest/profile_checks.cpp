#include "host/selftest/profile_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/diagnosis/checks/checks.h"
#include "host/diagnosis/diagnosis.h"
#include "host/export/folded.h"
#include "host/load/open_profile.h"
#include "host/report/hotspots.h"
#include "host/report/summary.h"
#include "host/report/top_down.h"
#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// For a fault on which the diagnosis has nothing to say.
constexpr const char* kTryOtherDriver = "try the other driver, with -knob driver=perf or ptrace";

// When a run breaks off, the host appends the cause to its stream as the last note.
std::string WhyIncomplete(const Profile& profile) {
  if (profile.streams.empty() || profile.streams.front().notes.empty()) return kTryOtherDriver;
  const NoteRecord& last_note = profile.streams.front().notes.back();
  return last_note.severity == Severity::kWarning ? last_note.text : kTryOtherDriver;
}

std::string WhyNoSamples(const Profile& profile) {
  Findings findings;
  CheckSampleCount(profile, findings);
  return findings.empty() ? kTryOtherDriver : findings.front().text;
}

std::string WhyStacksAreIncomplete(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.topic == NoteTopic::kCallers) return finding.text;
  }
  return kTryOtherDriver;
}

// Each line ends with a space and its weight.
uint64_t SumOfFoldedLines(const std::string& text) {
  uint64_t sum = 0;
  for (const std::string& line : Split(text, '\n')) sum += std::stoull(line.substr(line.rfind(' ')));
  return sum;
}

}  // namespace

StageResult CheckSamples(const Profile& profile) {
  if (!profile.IsComplete()) return StageResult::Fail("the result is incomplete", WhyIncomplete(profile));
  if (profile.samples.empty()) return StageResult::Fail("no sample was taken", WhyNoSamples(profile));

  const std::string detail =
      fmt::format("{} from the {} driver, {} lost", profile.samples.size(),
                  profile.streams.front().description.driver, profile.LostSampleCount());
  Findings findings;
  CheckLosses(profile, findings);
  CheckCoverage(profile, findings);
  for (const NoteRecord& finding : findings) {
    if (finding.severity == Severity::kWarning) return StageResult::Warn(detail, finding.text);
  }
  return StageResult::Ok(detail);
}

StageResult CheckStacks(const Profile& profile) {
  const size_t count = profile.samples.size();
  const uint64_t incomplete_count = profile.IncompleteStackCount();
  const auto whole_count = std::ranges::count(profile.samples, StackEnd::kComplete, &Sample::end);
  const std::string detail = fmt::format("{} of {} reach the program's entry, {} are incomplete", whole_count,
                                         count, incomplete_count);

  const bool at_most_a_tenth_are_incomplete = 10 * incomplete_count <= count;
  if (whole_count > 0 && at_most_a_tenth_are_incomplete) return StageResult::Ok(detail);
  return StageResult::Warn(detail, WhyStacksAreIncomplete(profile));
}

StageResult CheckSymbols(const Profile& profile) {
  std::vector<std::string> problems;
  for (const ImageInfo& image : profile.images) {
    if (image.symbols == nullptr || image.symbols->problem.empty()) continue;
    problems.push_back(BaseName(image.record.path) + ": " + image.symbols->problem);
  }

  std::set<std::string> modules;
  size_t named_count = 0;
  for (const FunctionInfo& function : profile.functions) {
    if (function.is_placeholder) continue;
    modules.insert(profile.ModuleName(function));
    if (function.symbol->is_named) ++named_count;
  }
  if (modules.empty()) {
    return StageResult::Fail("no binary could be read. " + Join(problems, "; "),
                             "check that the target's programs and /proc are readable");
  }

  const std::string detail =
      fmt::format("{} named functions in {}", named_count, Join({modules.begin(), modules.end()}, ", "));
  if (!problems.empty()) {
    return StageResult::Warn(detail + "; " + Join(problems, "; "),
                             "pass -search-dir with copies of those files");
  }
  if (named_count == 0) {
    return StageResult::Warn(detail + ", which is stripped",
                             "install its debug symbols; your own programs are not affected");
  }
  return StageResult::Ok(detail);
}

StageResult CheckReports(const Profile& profile, const ResultDir& result, const ImageStore& store) {
  const Profile stored = OpenProfile(result, store);
  // Each report replaces the one before, so the folded stacks are left in the file.
  const fs::path path = result.path() / "report";
  for (const auto write : {WriteSummary, WriteHotspots, WriteTopDown, WriteFolded}) {
    Output out(path);
    write(stored, ReportOptions(), out);
    out.Finish();
  }

  const uint64_t reported_us = SumOfFoldedLines(ReadSmallFile(path));
  const uint64_t sampled_us = (profile.metrics.front().sampled + kMicrosecond / 2) / kMicrosecond;
  if (!stored.IsComplete() || reported_us != sampled_us) {
    return StageResult::Fail(
        fmt::format("the stored result reports {} of {} microseconds", reported_us, sampled_us),
        "check the disk that holds " + result.path().string());
  }
  return StageResult::Ok(fmt::format("the stored result reads back, with all {} microseconds", reported_us));
}

}  // namespace xprof
