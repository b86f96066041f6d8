#include "host/pmu/event_plan.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "host/base/error.h"
#include "host/pmu/catalogue.h"
#include "host/pmu/countable_events.h"
#include "host/pmu/expression.h"
#include "host/pmu/formulas.h"
#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// A formula whose events are chosen, but are not in groups yet.
struct ChosenFormula {
  FormulaRecord record;
  std::vector<FormulaToken> postfix;  // Empty when the target lacks something that it needs.
};

FormulaRecord RecordWithoutExpression(const Formula& formula) {
  FormulaRecord record;
  record.name = formula.name;
  record.is_percent = formula.display == Formula::Display::kPercent;
  if (formula.threshold) {
    const char sign = formula.threshold->bad_side == Threshold::Side::kAbove ? '>' : '<';
    record.limit = fmt::format("{} {}", sign, formula.threshold->value);
    record.advice = formula.threshold->advice;
  }
  return record;
}

// Chooses the events one by one, asking the target's kernel about each, and then has them packed into groups.
// The kernel's other events are counted by the code that they are about, such as its handler of page faults.
bool IsSampledByInterrupt(const EventSpec& spec) {
  if (spec.codes.empty()) return false;
  const EventCode& code = spec.codes.front();
  if (code.type != PERF_TYPE_SOFTWARE) return spec.precise == 0;
  return code.config == PERF_COUNT_SW_CPU_CLOCK || code.config == PERF_COUNT_SW_TASK_CLOCK;
}

class EventPlanner {
 public:
  EventPlanner(const EventRequest& request, const TargetInfo& target, const TryGroups& try_groups,
               MetricIds& metric_ids)
      : request_(request),
        target_(target),
        try_groups_(try_groups),
        metric_ids_(metric_ids),
        catalogue_(target) {}

  EventPlan Plan() {
    for (const std::string& text : request_.named) ChooseNamedEvent(text);
    for (const Formula& formula : Formulas()) {
      const bool suits_cpu = (formula.families & catalogue_.cpu().family) != 0;
      if (suits_cpu && (formula.topic & request_.topics) != 0) ChooseFormula(formula);
    }
    if (request_.topics == 0) ChooseCpiOfNamedEvents();

    if (!left_out_.empty()) NoteLeftOutEvents();
    if ((request_.topics & kBandwidth) != 0) plan_.notes.push_back(BandwidthNote(catalogue_.cpu().family));
    PackIntoGroups();
    return std::move(plan_);
  }

 private:
  GroupRefusal TryAlone(const EventSpec& spec) const {
    if (spec.codes.empty()) return "this CPU has no event of that name";
    const EventGroup group{.events = {spec}};
    return try_groups_({group}).at(0);
  }

  EventSpec* FindChosen(const std::string& name) {
    for (EventSpec& spec : chosen_) {
      if (spec.metric.name == name) return &spec;
    }
    return nullptr;
  }

  void Choose(Event event) {
    MetricRecord& metric = event.spec.metric;
    metric.id = metric_ids_.Next();
    metric.is_imprecise = IsSampledByInterrupt(event.spec);
    if (request_.counts_only) {
      metric.period = 0;
      metric.kind = MetricKind::kCountedOnly;
    } else if (request_.period_scale != 1) {
      const double period = static_cast<double>(metric.period) * request_.period_scale;
      metric.period = std::max<uint64_t>(1, std::llround(period));
    }

    // The user may name an event twice, with different periods.
    const std::string name = metric.name;
    for (int number = 2; FindChosen(metric.name) != nullptr; ++number) {
      metric.name = fmt::format("{}#{}", name, number);
    }

    const bool has_modifier = Contains(name, ":");
    if (!has_modifier) name_by_role_.try_emplace(event.role, metric.name);
    if (!event.note.empty()) plan_.notes.push_back({Severity::kNote, event.note});
    chosen_.push_back(std::move(event.spec));
  }

  void ChooseNamedEvent(const std::string& text) {
    constexpr size_t kMostEvents = 100;
    if (chosen_.size() == kMostEvents) {
      throw UsageError("there are more than 100 events", "split them over several runs");
    }

    Event event = catalogue_.Find(text);
    const GroupRefusal refusal = TryAlone(event.spec);
    if (!refusal) {
      Choose(std::move(event));
    } else if (event.role == EventRole::kCycles && target_.no_counters.failed()) {
      SampleClockInsteadOf(event);
    } else {
      throw CannotCount(event.spec, *refusal);
    }
  }

  void SampleClockInsteadOf(const Event& cycles) {
    constexpr uint64_t kAssumedHertz = 1000000000;

    double interval_ns = kMillisecond;
    if (cycles.has_own_period) {
      const uint64_t hertz = target_.machine.cpu_hertz != 0 ? target_.machine.cpu_hertz : kAssumedHertz;
      interval_ns = static_cast<double>(cycles.spec.metric.period) * kSecond / static_cast<double>(hertz);
    }
    plan_.clock_interval_ns = static_cast<uint64_t>(
        std::clamp(interval_ns * request_.period_scale, kShortestClockIntervalNs, kLongestClockIntervalNs));

    const std::string text =
        fmt::format("{} cannot be counted: {}. The CPU clock was sampled instead, as {}.",
                    cycles.spec.metric.name, target_.no_counters.what, TitleOf(MetricRole::kCpuTime));
    plan_.notes.push_back({Severity::kWarning, text});
  }

  Error CannotCount(const EventSpec& spec, const std::string& refusal) const {
    const bool is_known = !spec.codes.empty();
    const bool is_software = is_known && spec.codes.front().type == PERF_TYPE_SOFTWARE;
    const bool lacks_counters = target_.no_counters.failed() && !is_software;
    const std::string& cause = lacks_counters && is_known ? target_.no_counters.what : refusal;

    std::string remedy;
    const std::vector<std::string> similar = SimilarEventNames(spec.metric.name, catalogue_, try_groups_);
    if (!similar.empty()) remedy += "did you mean " + Join(similar, " or ") + "? ";
    if (lacks_counters) remedy += target_.no_counters.remedy + "; ";
    remedy += "'xprof -list-events' shows what this target can count";

    return {fmt::format("cannot count {}: {}", spec.metric.name, cause), remedy,
            is_known ? ExitStatus::kFailed : ExitStatus::kUsage};
  }

  // False if the target cannot count it.
  bool ChooseEventOfFormula(const std::string& name) {
    if (FindChosen(name) != nullptr) return true;
    if (std::ranges::count(left_out_, name) > 0) return false;

    Event event = catalogue_.Find(name);
    if (TryAlone(event.spec).has_value()) {
      left_out_.push_back(name);
      return false;
    }
    Choose(std::move(event));
    return true;
  }

  // Replaces the name by what it stands for on this CPU. False if the target lacks that.
  bool ResolveName(FormulaToken& token) {
    const CpuModel& cpu = catalogue_.cpu();
    if (token.text == kIssueWidthName) {
      token = {FormulaToken::Kind::kNumber, std::to_string(cpu.slots)};
      return cpu.slots != 0;
    }
    token.text = std::string(NativeEventName(token.text, cpu.family));
    return ChooseEventOfFormula(token.text);
  }

  void ChooseFormula(const Formula& formula) {
    std::vector<FormulaToken> postfix = ToPostfix(formula.text);
    bool is_available = true;
    for (FormulaToken& token : postfix) {
      if (token.kind == FormulaToken::Kind::kName && !ResolveName(token)) is_available = false;
    }
    if (!is_available) postfix.clear();

    EventSpec* lone_event = postfix.size() == 1 ? FindChosen(postfix.front().text) : nullptr;
    if (lone_event != nullptr) {
      lone_event->metric.title = formula.name;
    } else {
      formulas_.push_back({RecordWithoutExpression(formula), std::move(postfix)});
    }
  }

  void ChooseCpiOfNamedEvents() {
    if (!name_by_role_.contains(EventRole::kCycles) || !name_by_role_.contains(EventRole::kInstructions))
      return;

    ChosenFormula& cpi = formulas_.emplace_back();
    cpi.record.name = kCpiTitle;
    cpi.postfix = {{FormulaToken::Kind::kName, name_by_role_.at(EventRole::kCycles)},
                   {FormulaToken::Kind::kName, name_by_role_.at(EventRole::kInstructions)},
                   {FormulaToken::Kind::kOperator, "/"}};
  }

  void NoteLeftOutEvents() {
    const Problem& no_counters = target_.no_counters;
    const std::string cause =
        no_counters.failed() ? no_counters.what + "; " + no_counters.remedy : "this CPU or kernel lacks them";
    const std::string text =
        fmt::format("These events were left out, and the metrics that need them are unavailable: {} ({}).",
                    Join(left_out_, ", "), cause);
    plan_.notes.push_back({no_counters.failed() ? Severity::kWarning : Severity::kNote, text});
  }

  // Each one once, in the order of the formula.
  std::vector<EventSpec> EventsOfFormula(const ChosenFormula& formula) {
    std::vector<EventSpec> events;
    std::set<std::string> names;
    for (const FormulaToken& token : formula.postfix) {
      if (token.kind != FormulaToken::Kind::kName) continue;
      const bool is_new = names.insert(token.text).second;
      if (is_new) events.push_back(*FindChosen(token.text));
    }
    return events;
  }

  // The record refers to the metrics of the formula's own group. If its events outnumber the counters, there
  // is no such group, and it makes do with events that are multiplexed apart from each other.
  FormulaRecord PackFormula(const ChosenFormula& formula, GroupPacker& packer) {
    FormulaRecord record = formula.record;
    if (formula.postfix.empty()) return record;

    const std::optional<GroupPacker::MetricNames> metric_names =
        packer.PlaceTogether(EventsOfFormula(formula));
    for (const FormulaToken& token : formula.postfix) {
      const bool is_in_group = metric_names && token.kind == FormulaToken::Kind::kName;
      record.postfix.push_back(is_in_group ? metric_names->at(token.text) : token.text);
    }
    return record;
  }

  void PackIntoGroups() {
    std::optional<EventSpec> watchdog_event;
    if (target_.nmi_watchdog) watchdog_event = catalogue_.Find("cycles").spec;
    GroupPacker packer(try_groups_, watchdog_event, metric_ids_);

    for (const ChosenFormula& formula : formulas_) plan_.formulas.push_back(PackFormula(formula, packer));
    for (const EventSpec& event : chosen_) packer.PlaceAnywhere(event);

    if (request_.may_rerun) {
      plan_.runs = packer.DivideIntoRuns();
    } else {
      plan_.runs.push_back(packer.DivideIntoTurns());
    }
  }

  const EventRequest& request_;
  const TargetInfo& target_;
  const TryGroups& try_groups_;
  MetricIds& metric_ids_;
  const Catalogue catalogue_;

  std::vector<EventSpec> chosen_;
  std::map<EventRole, std::string> name_by_role_;  // The first event of each role that has no modifier.
  std::vector<std::string> left_out_;              // Events of formulas that the target cannot count.
  std::vector<ChosenFormula> formulas_;
  EventPlan plan_;
};

}  // namespace

EventPlan PlanEvents(const EventRequest& request, const TargetInfo& target, const TryGroups& try_groups,
                     MetricIds& metric_ids) {
  return EventPlanner(request, target, try_groups, metric_ids).Plan();
}

}  // namespace xprof
