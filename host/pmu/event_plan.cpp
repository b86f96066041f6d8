#include "host/pmu/event_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/pmu/formulas.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Names = std::vector<std::string>;

bool IsOperator(const std::string& word) { return word.size() == 1 && Contains("+-*/", word); }
bool IsEventWord(const std::string& word) {
  return !IsOperator(word) && std::isdigit(static_cast<unsigned char>(word[0])) == 0;
}

Names ToPostfix(std::string_view infix) {
  const auto rank = [](const std::string& word) {
    return word == "(" ? 0 : word == "+" || word == "-" ? 1 : 2;
  };
  Names postfix;
  Names waiting;
  for (const std::string& word : Split("( " + std::string(infix) + " )", ' ')) {
    const bool closes = word == ")";
    for (; (closes || IsOperator(word)) && rank(waiting.back()) >= (closes ? 1 : rank(word));
         waiting.pop_back())
      postfix.push_back(waiting.back());
    closes ? waiting.pop_back() : (word == "(" || IsOperator(word) ? waiting : postfix).push_back(word);
  }
  return postfix;
}

class Planner {
 public:
  Planner(const EventWish& wish, const TargetInfo& target, const TryGroups& try_groups)
      : wish_(wish), target_(target), try_(try_groups), catalogue_(target) {}

  EventPlan Plan() {
    for (const std::string& text : wish_.named) AddNamed(text);
    for (const Formula& formula : Formulas()) {
      if ((formula.families & catalogue_.cpu().family) != 0 && (formula.topic & wish_.topics) != 0)
        AddFormula(formula);
    }
    if (wish_.topics == 0 && by_role_.contains(EventRole::kCycles) &&
        by_role_.contains(EventRole::kInstructions)) {
      plan_.formulas.push_back(
          {"CPI Rate", {by_role_[EventRole::kCycles], by_role_[EventRole::kInstructions], "/"}});
    }
    if (!dropped_.empty()) {
      const std::string why = target_.no_counters
                                  ? target_.no_counters.what + "; " + target_.no_counters.remedy
                                  : "this CPU or kernel lacks them";
      plan_.notes.push_back(
          {target_.no_counters ? Severity::kWarning : Severity::kNote,
           fmt::format("These events were left out, and the metrics that need them are unavailable: {} ({}).",
                       Join(dropped_, ", "), why)});
    }
    for (FormulaRecord& formula : plan_.formulas) KeepTogether(formula);
    for (const std::string& name : order_) {
      if (!placed_.contains(name)) groups_.push_back({{Instance(name)}});
    }
    DivideIntoRuns();
    return std::move(plan_);
  }

 private:
  std::string Refusal(const EventSpec& spec) const {
    return spec.codes.empty() ? "this CPU has no event of that name" : try_({{{spec}}}).at(0);
  }

  void Accept(Event event) {
    MetricRecord& metric = event.spec.metric;
    if (!event.has_own_period || wish_.period_scale != 1)
      metric.period =
          std::max<uint64_t>(1, std::llround(static_cast<double>(metric.period) * wish_.period_scale));
    if (wish_.counts_only) metric = {0, metric.name, metric.unit, 0, MetricKind::kCountedOnly, true};
    const std::string name = metric.name;
    for (int copy = 2; events_.contains(metric.name); ++copy) metric.name = fmt::format("{}#{}", name, copy);
    metric.id = ++last_id_;
    if (!event.note.empty()) plan_.notes.push_back({Severity::kNote, event.note});
    if (!Contains(name, ":")) by_role_.try_emplace(event.role, metric.name);
    order_.push_back(metric.name);
    events_[metric.name] = std::move(event.spec);
  }

  void AddNamed(const std::string& text) {
    constexpr size_t kMostEvents = 100;
    if (events_.size() == kMostEvents)
      throw UsageError("there are more than 100 events", "split them over several runs");
    Event event = catalogue_.Find(text);
    const std::string refusal = Refusal(event.spec);
    if (refusal.empty()) return Accept(std::move(event));
    const std::string& name = event.spec.metric.name;
    if (event.role == EventRole::kCycles && target_.no_counters) {
      const double hertz =
          target_.machine.cpu_hertz != 0 ? static_cast<double>(target_.machine.cpu_hertz) : 1e9;
      const double ns =
          event.has_own_period ? static_cast<double>(event.spec.metric.period) * 1e9 / hertz : 1e6;
      plan_.clock_interval_ns = static_cast<uint64_t>(std::clamp(ns * wish_.period_scale, 1e4, 1e9));
      plan_.notes.push_back(
          {Severity::kWarning,
           fmt::format("{} cannot be counted: {}. The CPU clock was sampled instead, as CPU Time.", name,
                       target_.no_counters.what)});
      return;
    }
    const bool lacks_counters =
        target_.no_counters && (event.spec.codes.empty() || event.spec.codes[0].type != 1);
    const bool is_unknown = event.spec.codes.empty();
    throw Error(fmt::format("cannot count {}: {}", name,
                            lacks_counters && !is_unknown ? target_.no_counters.what : refusal),
                fmt::format("{}{}'xprof -list-events' shows what this target can count", NearestNames(name),
                            lacks_counters ? target_.no_counters.remedy + "; " : ""),
                is_unknown ? ExitStatus::kUsage : ExitStatus::kFailed);
  }

  std::string NearestNames(const std::string& name) const {
    std::map<std::string, std::string> spellings;
    for (const Label& event : CountableEvents(catalogue_, try_)) spellings[Lower(event.key)] = event.key;
    Names nearest;
    while (nearest.size() < 3) {
      Names candidates;
      for (const auto& entry : spellings) candidates.push_back(entry.first);
      const auto found = spellings.extract(Nearest(Lower(name), candidates));
      if (!found) break;
      nearest.push_back(found.mapped());
    }
    return nearest.empty() ? "" : "did you mean " + Join(nearest, " or ") + "? ";
  }

  bool Obtain(const std::string& name) {
    if (events_.contains(name) || std::ranges::count(dropped_, name) > 0) return events_.contains(name);
    Event event = catalogue_.Find(name);
    Refusal(event.spec).empty() ? Accept(std::move(event)) : dropped_.push_back(name);
    return events_.contains(name);
  }

  void AddFormula(const Formula& formula) {
    FormulaRecord record{std::string(formula.name), ToPostfix(formula.text), formula.is_percent,
                         std::string(formula.limit), std::string(formula.advice)};
    bool is_available = !Contains(std::string(formula.text), "SLOTS *") || catalogue_.cpu().slots != 0;
    for (std::string& word : record.postfix) {
      word = word == "SLOTS" ? std::to_string(catalogue_.cpu().slots)
                             : std::string(NativeName(word, catalogue_.cpu().family));
      if (IsEventWord(word)) is_available &= Obtain(word);
    }
    if (is_available && record.postfix.size() == 1)
      return void(events_[record.postfix[0]].metric.title = record.name);
    if (!is_available) record.postfix.clear();
    plan_.formulas.push_back(std::move(record));
  }

  // The event itself the first time, and a copy after that.
  EventSpec Instance(const std::string& name) {
    EventSpec spec = events_.at(name);
    if (placed_.insert(name).second) return spec;
    spec.metric.id = ++last_id_;
    spec.metric.name = fmt::format("{}@{}", name, last_id_);
    spec.metric.kind = MetricKind::kCopy;
    return spec;
  }

  static const EventSpec* MemberFor(const EventGroup& group, const std::string& name) {
    const auto found = std::ranges::find(group.events, name, [](const EventSpec& spec) {
      return spec.metric.name.substr(0, spec.metric.name.find('@'));
    });
    return found != group.events.end() ? &*found : nullptr;
  }

  // The kernel's check does not know that the watchdog holds a counter.
  bool Fits(EventGroup group) const {
    if (target_.nmi_watchdog && group.events.size() > 2)
      group.events.push_back(catalogue_.Find("cycles").spec);
    return try_({group}).at(0).empty();
  }

  // Puts a formula's events into one group, if the counters can hold them, and makes it refer to those.
  void KeepTogether(FormulaRecord& formula) {
    std::set<std::string> names;
    std::ranges::copy_if(formula.postfix, std::inserter(names, names.end()), IsEventWord);
    const auto missing_from = [&](const EventGroup& group) {
      return std::ranges::count_if(
          names, [&](const std::string& name) { return MemberFor(group, name) == nullptr; });
    };
    groups_.emplace_back();
    std::vector<EventGroup*> candidates;
    for (EventGroup& group : groups_) {
      if (group.events.empty() || missing_from(group) < std::ssize(names)) candidates.push_back(&group);
    }
    std::ranges::stable_sort(candidates, {}, [&](const EventGroup* group) { return missing_from(*group); });
    for (EventGroup* group : candidates) {
      EventGroup grown = *group;
      for (const std::string& name : names) {
        if (MemberFor(grown, name) == nullptr) grown.events.push_back(events_.at(name));
      }
      if (grown.events.size() > group->events.size() && !Fits(grown)) continue;
      for (std::string& word : formula.postfix) {
        if (IsEventWord(word) && MemberFor(*group, word) == nullptr) group->events.push_back(Instance(word));
        if (IsEventWord(word)) word = MemberFor(*group, word)->metric.name;
      }
      break;
    }
    if (groups_.back().events.empty()) groups_.pop_back();
  }

  void DivideIntoRuns() {
    plan_.runs.resize(1);
    std::vector<EventGroup> merged(1);
    for (const EventGroup& group : groups_) {
      size_t run = 0;
      for (; wish_.may_rerun && run < merged.size() && !merged[run].events.empty(); ++run) {
        EventGroup both = merged[run];
        both.events.insert(both.events.end(), group.events.begin(), group.events.end());
        if (Fits(both)) break;
      }
      merged.resize(std::max(merged.size(), run + 1));
      plan_.runs.resize(merged.size());
      merged[run].events.insert(merged[run].events.end(), group.events.begin(), group.events.end());
      plan_.runs[run].push_back(group);
    }
  }

  const EventWish& wish_;
  const TargetInfo& target_;
  const TryGroups& try_;
  const Catalogue catalogue_;
  EventPlan plan_;
  std::map<std::string, EventSpec> events_;
  std::map<EventRole, std::string> by_role_;
  Names order_;
  Names dropped_;
  std::set<std::string> placed_;
  std::vector<EventGroup> groups_;
  uint32_t last_id_ = kCpuTimeMetric;
};

}  // namespace

EventPlan PlanEvents(const EventWish& wish, const TargetInfo& target, const TryGroups& try_groups) {
  return Planner(wish, target, try_groups).Plan();
}

std::vector<Label> CountableEvents(const Catalogue& catalogue, const TryGroups& try_groups) {
  std::vector<Label> known;
  std::vector<EventGroup> singles;
  for (const Label& name : catalogue.Names()) {
    if (Contains(name.key, ":")) continue;
    EventSpec spec = catalogue.Find(name.key).spec;
    if (spec.codes.empty()) continue;
    known.push_back(name);
    singles.push_back({{std::move(spec)}});
  }
  const Names refusals = try_groups(singles);
  std::vector<Label> countable;
  for (size_t index = 0; index < std::min(known.size(), refusals.size()); ++index) {
    if (refusals[index].empty()) countable.push_back(known[index]);
  }
  return countable;
}

}  // namespace xprof
