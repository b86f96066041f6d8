// How unevenly ranks, or else threads, share each function's time.
#include <algorithm>
#include <map>
#include <numeric>

#include "host/report/arrange.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

enum Activity : uint8_t { kWork, kMpi, kOpenMp };
constexpr const char* kKindNames[] = {"Work", "MPI", "OpenMP waiting"};

// Whom a stack's time goes to, where that is not its innermost function.
struct Charge {
  Activity kind = kWork;
  uint32_t function = 0;
};

bool StartsWithAny(const std::string& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// All below an MPI call is that call's. An OpenMP runtime is waiting unless it has called back into the
// program.
Charge Descend(const Profile& profile, Charge above, uint32_t frame) {
  if (above.kind == kMpi) return above;
  const uint32_t index = profile.sites[profile.frames[frame].first_site].function;
  const FunctionInfo& function = profile.functions[index];
  const std::string module = profile.ModuleName(function);
  const std::string& name = function.symbol->name;
  if (StartsWithAny(name, {"MPI_", "PMPI_"}) ||
      StartsWithAny(module, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libpmix"}))
    return {kMpi, index};
  if (StartsWithAny(module, {"libgomp", "libomp", "libiomp"}) ||
      StartsWithAny(name, {"GOMP_", "gomp_", "__kmp"}))
    return above.kind == kOpenMp ? above : Charge{kOpenMp, index};
  const bool is_helper = StartsWithAny(module, {"libc.so", "libc-", "libpthread", "[vdso]"}) ||
                         profile.images[function.image].record.kind == ImageKind::kKernel;
  return is_helper ? above : Charge();
}

class Imbalance {
 public:
  Imbalance(const Profile& profile, const ReportOptions& options)
      : profile_(profile), query_(options.query), members_(MemberDimension(profile, options)) {
    std::vector<Charge> charges(kUnknownStack + 1);
    while (charges.size() < profile.stacks.size()) {
      const StackNode& stack = profile.stacks[charges.size()];
      charges.push_back(Descend(profile, charges[stack.parent], stack.frame));
    }
    for (const Sample& sample : profile.samples) Add(sample, charges[sample.stack]);
  }

  Table AsTable() const {
    std::vector<Row> rows;
    for (const auto& [kind, values] : by_kind_)
      rows.push_back(RowFor("[" + std::string(kKindNames[kind]) + "]", {}, kind, values));
    for (const auto& [key, values] : by_function_) {
      const FunctionInfo& function = profile_.functions[key.second];
      rows.push_back(
          RowFor(function.symbol->name, Cell::Text(profile_.ModuleName(function)), key.first, values));
      rows.back().weight = std::accumulate(values.begin(), values.end(), uint64_t{0});
    }
    std::stable_sort(rows.begin() + std::ssize(by_kind_), rows.end(),
                     [](const Row& a, const Row& b) { return a.weight > b.weight; });
    const std::string metric = HeaderOf(profile_.metrics[query_.metric]);
    return Table::Of({"Function", "Kind", metric + ":Min", metric + ":Mean", metric + ":Max", "Max / Mean",
                      "Slowest " + std::string(members_.dimension().header), "Module"},
                     std::move(rows));
  }

 private:
  static const Dimension& MemberDimension(const Profile& profile, const ReportOptions& options) {
    if (options.group_by.empty())
      return FindDimension(!profile.Ranks().empty() ? "rank"
                           : profile.streams.size() > 1 &&
                                   profile.streams[0].description.host != profile.streams[1].description.host
                               ? "host"
                               : "thread");
    if (options.group_by.size() == 1 && options.group_by[0]->basis == Dimension::Basis::kThread)
      return *options.group_by[0];
    throw UsageError("the imbalance report compares the members of one grouping",
                     "use -group-by rank, host, process-id or thread");
  }

  void Add(const Sample& sample, Charge charge) {
    if (sample.metric != query_.metric) return;
    const Site& site = ChargedSite(profile_, query_, sample, false);
    const uint32_t member = members_.KeyOf({profile_, sample, site});
    if (members_.Value(member).kind == Cell::Kind::kEmpty) return;  // The launcher has no rank.
    present_.insert(member);
    for (std::vector<uint64_t>* values :
         {&by_kind_[charge.kind],
          &by_function_[{charge.kind, charge.kind == kWork ? site.function : charge.function}]}) {
      if (member >= values->size()) values->resize(member + 1);
      (*values)[member] += sample.weight;
    }
  }

  Row RowFor(std::string name, Cell module, Activity kind, const std::vector<uint64_t>& values) const {
    const Unit unit = profile_.metrics[query_.metric].unit;
    const auto most = std::ranges::max_element(values);
    uint64_t least = *most;
    for (const uint32_t member : present_)
      least = std::min(least, member < values.size() ? values[member] : 0);
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(present_.size());
    return {{Cell::Text(std::move(name)), Cell::Text(kKindNames[kind]), Cell::Amount(least, unit),
             Cell::Amount(static_cast<uint64_t>(mean), unit), Cell::Amount(*most, unit),
             Cell::Ratio(mean > 0 ? static_cast<double>(*most) / mean : 1),
             members_.Value(static_cast<uint32_t>(most - values.begin())), std::move(module)}};
  }

  const Profile& profile_;
  const Query& query_;
  DimensionKeys members_;
  std::set<uint32_t> present_;
  std::map<Activity, std::vector<uint64_t>> by_kind_;  // Both then by member.
  std::map<std::pair<Activity, uint32_t>, std::vector<uint64_t>> by_function_;
};

}  // namespace

void WriteImbalance(const Profile& profile, const ReportOptions& options, Output& out) {
  Present(Imbalance(profile, options).AsTable(), options, out);
}

}  // namespace xprof
