#include "host/report/imbalance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "host/base/error.h"
#include "host/model/activity.h"
#include "host/report/arrange.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

enum class WorkOrWait : uint8_t { kWork, kMpi, kOpenMpWaiting };

WorkOrWait WorkOrWaitOf(Activity activity) {
  if (activity == Activity::kMpi) return WorkOrWait::kMpi;
  return activity == Activity::kOpenMpWaiting ? WorkOrWait::kOpenMpWaiting : WorkOrWait::kWork;
}

const char* NameOf(WorkOrWait activity) {
  if (activity == WorkOrWait::kMpi) return "MPI";
  return activity == WorkOrWait::kOpenMpWaiting ? "OpenMP waiting" : "Work";
}

DimensionId DefaultMemberDimension(const Profile& profile) {
  if (!profile.Ranks().empty()) return DimensionId::kRank;
  const bool has_several_hosts = profile.streams.size() > 1 &&
                                 profile.streams[0].description.host != profile.streams[1].description.host;
  return has_several_hosts ? DimensionId::kHost : DimensionId::kThread;
}

// The members are what is compared: ranks, hosts, processes or threads.
const Dimension& MemberDimension(const Profile& profile, const ReportOptions& options) {
  if (options.group_by.empty()) return GetDimension(DefaultMemberDimension(profile));

  const Dimension& chosen = *options.group_by.front();
  if (options.group_by.size() > 1 || chosen.basis != Dimension::Basis::kThread) {
    throw UsageError("the imbalance report compares the members of one grouping",
                     "use -group-by rank, host, process-id or thread");
  }
  return chosen;
}

// Rank 0 of one job is not rank 0 of another that was merged with it.
void RefuseRanksOfSeveralJobs(const Profile& profile) {
  if (profile.manifest.origins.empty()) return;
  std::map<int64_t, uint32_t> origin_of_rank;
  for (const Sample& sample : profile.samples) {
    const int64_t rank = profile.RankOf(profile.threads[sample.thread]);
    const uint32_t origin = profile.StreamOf(sample).origin;
    if (rank < 0 || origin_of_rank.try_emplace(rank, origin).first->second == origin) continue;
    throw UsageError(fmt::format("several of the merged results have a rank {}", rank),
                     "choose one with -filter result=NAME; -report hotspots -group-by result lists them");
  }
}

// It ends after the last member that has any weight.
using WeightByMember = std::vector<uint64_t>;

void AddToMember(uint32_t member, uint64_t weight, WeightByMember& weights) {
  if (member >= weights.size()) weights.resize(member + 1);
  weights[member] += weight;
}

class ImbalanceTally {
 public:
  ImbalanceTally(const Profile& profile, const ReportOptions& options)
      : profile_(profile), query_(options.query), members_(MemberDimension(profile, options)) {
    if (members_.dimension().id == DimensionId::kRank) RefuseRanksOfSeveralJobs(profile);
    const std::vector<StackActivity> activities = ActivityOfStacks(profile);
    for (const Sample& sample : profile.samples) {
      if (sample.metric == query_.metric) Add(sample, activities[sample.stack]);
    }
  }

  // A row for each activity, and then the functions, heaviest first.
  Table AsTable() const {
    std::vector<Row> rows;
    rows.reserve(by_activity_.size() + by_function_.size());
    for (const auto& [activity, weights] : by_activity_) {
      rows.push_back(RowFor(fmt::format("[{}]", NameOf(activity)), Cell(), activity, weights));
    }
    for (const auto& [key, weights] : by_function_) {
      const FunctionInfo& function = profile_.functions[key.function];
      Row row =
          RowFor(function.symbol->name, Cell::Text(profile_.ModuleName(function)), key.activity, weights);
      row.weight = std::accumulate(weights.begin(), weights.end(), uint64_t{0});
      rows.push_back(std::move(row));
    }
    const auto first_function = rows.begin() + std::ssize(by_activity_);
    std::ranges::stable_sort(first_function, rows.end(), std::greater(), &Row::weight);
    return Table::Of(Columns(), std::move(rows));
  }

 private:
  // One function of the C library, say, may both work and wait.
  struct FunctionKey {
    WorkOrWait activity;
    uint32_t function;
    auto operator<=>(const FunctionKey&) const = default;
  };

  void Add(const Sample& sample, StackActivity stack) {
    const Site& site = ChargedSite(profile_, query_, sample, /*is_by_line=*/false);
    const uint32_t member = members_.KeyOf({profile_, sample, site});
    // The launcher of an MPI job has no rank.
    if (members_.Value(member).kind == Cell::Kind::kEmpty) return;

    const WorkOrWait activity = WorkOrWaitOf(stack.activity);
    const uint32_t function = activity == WorkOrWait::kWork ? site.function : stack.entry_function;
    sampled_members_.insert(member);
    AddToMember(member, sample.weight, by_activity_[activity]);
    AddToMember(member, sample.weight, by_function_[{.activity = activity, .function = function}]);
  }

  std::vector<std::string> Columns() const {
    const std::string metric_title = profile_.metrics[query_.metric].ColumnTitle();
    return {title::Of(DimensionId::kFunction),
            "Kind",
            metric_title + ":Min",
            metric_title + ":Mean",
            metric_title + ":Max",
            "Max / Mean",
            "Slowest " + title::Of(members_.dimension()),
            title::Of(DimensionId::kModule)};
  }

  // A member that never ran the function counts with zero.
  Row RowFor(std::string name, Cell module, WorkOrWait activity, const WeightByMember& weights) const {
    const auto slowest = static_cast<uint32_t>(std::ranges::max_element(weights) - weights.begin());
    const uint64_t most = weights[slowest];
    uint64_t least = most;
    for (const uint32_t member : sampled_members_) {
      least = std::min(least, member < weights.size() ? weights[member] : 0);
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double mean = sum / static_cast<double>(sampled_members_.size());
    const double most_over_mean = mean > 0 ? static_cast<double>(most) / mean : 1;

    const Unit unit = profile_.metrics[query_.metric].unit;
    return {.cells = {Cell::Text(std::move(name)), Cell::Text(NameOf(activity)), Cell::Amount(least, unit),
                      Cell::Amount(static_cast<uint64_t>(mean), unit), Cell::Amount(most, unit),
                      Cell::Ratio(most_over_mean), members_.Value(slowest), std::move(module)}};
  }

  const Profile& profile_;
  const Query& query_;
  DimensionKeys members_;
  std::set<uint32_t> sampled_members_;
  std::map<WorkOrWait, WeightByMember> by_activity_;
  std::map<FunctionKey, WeightByMember> by_function_;
};

}  // namespace

void WriteImbalance(const Profile& profile, const ReportOptions& options, Output& out) {
  ArrangeAndWrite(ImbalanceTally(profile, options).AsTable(), options, out);
}

}  // namespace xprof
