// The action that makes one result of several.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/cli/actions.h"
#include "host/cli/results.h"
#include "host/collect/job.h"
#include "host/load/open_profile.h"
#include "host/result/merge_results.h"
#include "host/result/merge_symbols.h"

namespace xprof {
namespace {

constexpr const char* kHowToMerge = "write 'xprof -merge -r A -r B -report-output NEW'";

// Either may be reached through links, and `path` need not exist.
bool IsAtOrBelow(const fs::path& path, const fs::path& directory) {
  std::error_code ignored;
  for (fs::path level = fs::weakly_canonical(path, ignored); level.has_relative_path();
       level = level.parent_path()) {
    if (fs::equivalent(level, directory, ignored)) return true;
  }
  return false;
}

void CheckMergeOutput(const std::string& pattern, const std::vector<MergeInput>& inputs) {
  constexpr const char* kRemedy = "give -report-output a new directory elsewhere";
  const fs::path path = ExpandResultPattern(pattern, kMergeCode);
  for (const MergeInput& input : inputs) {
    if (!IsAtOrBelow(path, input.result.path())) continue;
    throw UsageError(fmt::format("writing {} would change the input {}", path.string(), input.name), kRemedy);
  }
  if (!ResultDir::IsUnused(path)) throw UsageError(path.string() + " already holds something", kRemedy);

  // The user's shell would be left in a directory that is gone.
  std::error_code ignored;
  if (fs::equivalent(path, ".", ignored)) {
    throw UsageError("the new result would replace the current directory", kRemedy);
  }
}

// Refuses the inputs that cannot be added up with those before them.
class MergeCheck {
 public:
  void Add(const std::string& name, const Profile& profile) {
    AddRecordings(name, profile);
    for (const MetricInfo& metric : profile.metrics) AddMetric(name, metric);
  }

 private:
  // The same in a copy of a result, in its archive, and in any result that it was merged into.
  using Recording = std::tuple<std::string, int64_t, uint32_t, uint64_t, uint64_t>;

  struct SeenMetric {
    MetricInfo metric;
    std::string input;
  };

  void AddRecordings(const std::string& name, const Profile& profile) {
    std::map<Recording, std::string> own;
    for (const StreamInfo& stream : profile.streams) {
      if (!stream.IsDescribed()) continue;
      const StreamRecord& run = stream.description;
      const Recording recording(run.host, run.rank, run.run, stream.start.time_ns, stream.start.unix_ns);
      const auto earlier = input_of_recording_.find(recording);
      if (earlier != input_of_recording_.end()) {
        throw UsageError(
            fmt::format("{} and {} hold the same run, which would count twice", earlier->second, name),
            "leave out one of them");
      }
      own.emplace(recording, name);
    }
    input_of_recording_.merge(own);
  }

  void AddMetric(const std::string& name, const MetricInfo& metric) {
    const auto is_same = [&](const SeenMetric& seen) { return AreSameMetric(seen.metric, metric); };
    const auto seen = std::ranges::find_if(metrics_, is_same);
    if (seen == metrics_.end()) {
      metrics_.push_back({.metric = metric, .input = name});
      return;
    }
    if (seen->metric.HasColumn() == metric.HasColumn()) return;

    const std::string& sampling = metric.HasColumn() ? name : seen->input;
    const std::string& counting = metric.HasColumn() ? seen->input : name;
    throw UsageError(
        fmt::format("{} has samples of {}, and {} only its total, so their rows would not add up", sampling,
                    metric.name, counting),
        "leave out one of them, or collect both with one analysis type");
  }

  std::map<Recording, std::string> input_of_recording_;
  std::vector<SeenMetric> metrics_;
};

// All else that is wrong with an input shows in its streams, and so in the merged result.
std::string WarningOfMissingStreams(const std::string& name, const Profile& profile) {
  if (profile.MissingStreamCount() > 0) {
    return fmt::format("{} of the {} ranks of {} wrote nothing.", profile.MissingStreamCount(),
                       profile.manifest.rank_count, name);
  }
  return profile.streams.empty() ? name + " has no sample stream." : "";
}

// Names what the inputs have left for later, in memory, and notes in them what they lack.
SymbolsByIdentity ReadInputs(std::vector<MergeInput>& inputs, const ImageStore& store) {
  SymbolsByIdentity symbols;
  MergeCheck check;
  for (MergeInput& input : inputs) {
    const Profile profile = OpenProfile(input.result, store, Detail::kSums);
    check.Add(input.name, profile);
    input.missing_streams = WarningOfMissingStreams(input.name, profile);
    MergeSymbols(profile.symbols, symbols);
  }
  return symbols;
}

}  // namespace

int MergeAction(const Command& command) {
  if (command.results.size() < 2) throw UsageError("-merge needs at least two results", kHowToMerge);
  if (command.report_output.empty()) throw UsageError("-merge needs a name for the new result", kHowToMerge);

  std::vector<MergeInput> inputs;
  inputs.reserve(command.results.size());
  for (size_t index = 0; index < command.results.size(); ++index) {
    inputs.push_back({.name = WithJobId(command.results[index]), .result = OpenResult(command, index)});
  }
  const std::string pattern = command.user_data_dir / WithJobId(command.report_output);
  CheckMergeOutput(pattern, inputs);

  const ImageStore store(command.paths);
  const SymbolsByIdentity symbols = ReadInputs(inputs, store);
  return FinalizeAndSummarize(command, MergeResults(inputs, symbols, pattern), store);
}

}  // namespace xprof
