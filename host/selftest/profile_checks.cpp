#include "host/selftest/profile_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/base/choices.h"
#include "host/diagnosis/checks/checks.h"
#include "host/diagnosis/diagnosis.h"
#include "host/load/open_profile.h"
#include "host/report/report.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string FindingAbout(const Profile& profile, const std::string& word) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (Contains(finding.text, word)) return finding.text;
  }
  return "try the other driver, with -knob driver=perf or ptrace";
}

}  // namespace

StageResult CheckSamples(const Profile& profile) {
  if (!profile.IsComplete())
    return {Verdict::kFail, "the result is incomplete", FindingAbout(profile, "broke off")};
  if (profile.samples.empty())
    return {Verdict::kFail, "no sample was taken", FindingAbout(profile, "No samples")};
  const std::string detail = fmt::format("{} from the {} driver, {} lost", profile.samples.size(),
                                         profile.streams[0].description.driver, profile.LostSampleCount());
  Findings findings;
  CheckLosses(profile, findings);
  CheckCoverage(profile, findings);
  const auto warning = std::ranges::find(findings, Severity::kWarning, &NoteRecord::severity);
  if (warning != findings.end()) return {Verdict::kWarn, detail, warning->text};
  return {Verdict::kOk, detail};
}

StageResult CheckStacks(const Profile& profile) {
  const size_t count = profile.samples.size();
  const uint64_t incomplete = profile.IncompleteStackCount();
  const auto whole = std::ranges::count(profile.samples, StackEnd::kComplete, &Sample::end);
  const std::string detail =
      fmt::format("{} of {} reach the program's entry, {} are incomplete", whole, count, incomplete);
  if (whole > 0 && 10 * incomplete <= count) return {Verdict::kOk, detail};
  return {Verdict::kWarn, detail, FindingAbout(profile, "stacks")};
}

StageResult CheckSymbols(const Profile& profile) {
  std::set<std::string> modules;
  std::vector<std::string> problems;
  size_t named = 0;
  for (const ImageInfo& image : profile.images) {
    if (image.symbols != nullptr && !image.symbols->problem.empty())
      problems.push_back(BaseName(image.record.path) + ": " + image.symbols->problem);
  }
  for (const FunctionInfo& function : profile.functions) {
    if (function.is_placeholder) continue;
    modules.insert(profile.ModuleName(function));
    named += function.symbol->is_named ? 1 : 0;
  }
  const std::string detail =
      fmt::format("{} named functions in {}", named, Join({modules.begin(), modules.end()}, ", "));
  if (modules.empty())
    return {Verdict::kFail, "no binary could be read. " + Join(problems, "; "),
            "check that the target's programs and /proc are readable"};
  if (!problems.empty())
    return {Verdict::kWarn, detail + "; " + Join(problems, "; "),
            "pass -search-dir with copies of those files"};
  if (named == 0)
    return {Verdict::kWarn, detail + ", which is stripped",
            "install its debug symbols; your own programs are not affected"};
  return {Verdict::kOk, detail};
}

StageResult CheckReports(const Profile& profile, const ResultDir& result, const ImageStore& store) {
  const Profile stored = OpenProfile(result, store);
  const fs::path path = result.path() / "report";
  for (const char* name : {"summary", "hotspots", "top-down", "folded"}) {
    Output out(path);
    Choose(Reports(), name, "report").write(stored, {}, out);
    out.Finish();
  }
  uint64_t reported_us = 0;
  for (const std::string& line : Split(ReadSmallFile(path), '\n'))
    reported_us += std::stoull(line.substr(line.rfind(' ')));
  const uint64_t sampled_us = (profile.metrics[0].sampled + kMicrosecond / 2) / kMicrosecond;
  if (!stored.IsComplete() || reported_us != sampled_us) {
    return {Verdict::kFail,
            fmt::format("the stored result reports {} of {} microseconds", reported_us, sampled_us),
            "check the disk that holds " + result.path().string()};
  }
  return {Verdict::kOk, fmt::format("the stored result reads back, with all {} microseconds", reported_us)};
}

}  // namespace xprof
