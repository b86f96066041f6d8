#include "host/pmu/catalogue.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <cstdlib>
#include <set>
#include <utility>

#include "host/base/values.h"
#include "host/pmu/event_syntax.h"
#include "host/pmu/pfm_tables.h"
#include "host/pmu/sysfs_events.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// perf's form for a code that has no name, such as r1a2b.
std::optional<EventCode> ParseRawCode(const std::string& name) {
  constexpr size_t kMostDigits = 16;

  if (!name.starts_with('r')) return std::nullopt;
  const std::string digits = name.substr(1);
  if (digits.empty() || digits.size() > kMostDigits) return std::nullopt;
  if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) return std::nullopt;
  return EventCode{.config = std::strtoull(digits.c_str(), nullptr, 16)};
}

// perf's forms pmu/NAME/ and pmu/TERMS/.
std::optional<EventCode> ParsePmuEvent(const CorePmu& pmu, const std::string& name) {
  const std::string inside = Between(name, "/", "/");
  if (!name.starts_with(pmu.name + "/") || inside.empty()) return std::nullopt;

  if (std::optional<EventCode> code = EncodeSysfsEvent(pmu, inside)) return code;
  return EncodeTerms(pmu, inside);
}

struct ExtraEvent {
  CpuFamily family;
  const char* name;
  uint64_t config;
  const char* description;
};

// libpfm4 lacks these. The codes are those of LIKWID's table.
constexpr ExtraEvent kExtraEvents[] = {
    {kKnightsCorner, "HWP_L2HIT", 0x10c3, "Hardware prefetches that hit the L2 cache"},
    {kKnightsCorner, "HWP_L2MISS", 0x10c4, "Hardware prefetches that missed the L2 cache"},
};

bool NamesAFixedCounter(const std::string& name) {
  const std::string lower_name = Lower(name);
  return lower_name == "cpu_clk_unhalted.thread" || lower_name == "inst_retired.any";
}

}  // namespace

Catalogue::Catalogue(const TargetInfo& target) : cpu_(IdentifyCpu(target)), pmus_(target.core_pmus) {
  if (pmus_.empty()) pmus_.push_back({.name = "cpu", .type = PERF_TYPE_RAW});
  if (pmus_.size() == 1) pmus_.front().cpus.clear();  // An empty list stands for all CPUs.
}

Event Catalogue::Find(const std::string& text) const {
  const EventText parts = SplitOffModifiers(text);
  Event event = FindWithoutModifiers(parts.name);
  for (const std::string& modifier : parts.modifiers) ApplyModifier(modifier, cpu_.family, pmus_, event);
  return event;
}

Event Catalogue::FindWithoutModifiers(const std::string& name) const {
  Event event;
  event.spec.metric = MakeEventMetric(name, /*id=*/0, DefaultPeriodOf(name));
  event.role = RoleOfEvent(name);

  if (const GenericEvent* generic = FindGenericEvent(name)) {
    // Knights Corner's BRANCHES is its own event, which its kernel has no generic name for.
    const bool may_mean_native_event =
        generic->name != name && generic->type == PERF_TYPE_HARDWARE && event.role == EventRole::kOther;
    if (!may_mean_native_event || NativeCodes(name).empty()) {
      UseGenericEvent(*generic, event);
      return event;
    }
  }

  // libpfm4 gives the fixed counters codes that only some kernels know.
  if (!NamesAFixedCounter(name)) event.spec.codes = NativeCodes(name);
  if (event.spec.codes.size() == pmus_.size()) return event;

  if (event.role != EventRole::kOther) {
    UseGenericEventOfRole(event);
  } else if (!event.spec.codes.empty()) {
    event.note = fmt::format("{} is counted only on CPUs {}; the other cores have no such event.", name,
                             event.spec.codes.front().cpus);
  }
  return event;
}

void Catalogue::UseGenericEvent(const GenericEvent& generic, Event& event) const {
  // With several types of core, the upper half of a generic event's config names the PMU.
  constexpr int kPmuTypeShift = 32;

  EventSpec& spec = event.spec;
  spec.metric.period = generic.period;
  spec.user = !generic.is_kernel_only;
  spec.codes.clear();
  if (generic.type == PERF_TYPE_SOFTWARE || pmus_.size() == 1) {
    spec.codes.push_back({.type = generic.type, .config = generic.config});
    return;
  }
  for (const CorePmu& pmu : pmus_) {
    const uint64_t config = generic.config | (uint64_t{pmu.type} << kPmuTypeShift);
    spec.codes.push_back({.type = generic.type, .config = config, .cpus = pmu.cpus});
  }
}

// So a command that was written for another CPU still counts its cycles and instructions.
void Catalogue::UseGenericEventOfRole(Event& event) const {
  const std::string& name = event.spec.metric.name;
  const GenericEvent& generic =
      *FindGenericEvent(event.role == EventRole::kCycles ? "cycles" : "instructions");

  const bool is_name_of_this_cpu =
      HasIntelFixedCounters(cpu_.family) && (NamesAFixedCounter(name) || !event.spec.codes.empty());
  const bool is_perfs_alias = Lower(name) == "cpu-cycles";
  if (!is_name_of_this_cpu && !is_perfs_alias) {
    event.note = fmt::format("{} is not an event of this CPU, so its own {} are counted under that name.",
                             name, generic.name);
  }
  UseGenericEvent(generic, event);
}

std::vector<EventCode> Catalogue::NativeCodes(const std::string& name) const {
  std::vector<EventCode> codes;
  for (const CorePmu& pmu : pmus_) {
    std::optional<EventCode> code = NativeCode(pmu, name);
    if (!code) continue;
    code->type = pmu.type;
    code->cpus = pmu.cpus;
    codes.push_back(std::move(*code));
  }
  return codes;
}

std::optional<EventCode> Catalogue::NativeCode(const CorePmu& pmu, const std::string& name) const {
  if (std::optional<EventCode> code = ParseRawCode(name)) return code;
  if (std::optional<EventCode> code = ParsePmuEvent(pmu, name)) return code;
  if (std::optional<EventCode> code = EncodeSysfsEvent(pmu, name)) return code;
  for (const ExtraEvent& event : kExtraEvents) {
    if (event.family == cpu_.family && Lower(event.name) == Lower(name))
      return EventCode{.config = event.config};
  }

  // libpfm4's table for a hybrid CPU is that of its performance cores.
  if (pmu.name == "cpu_atom") return std::nullopt;
  return PfmEncode(cpu_.pfm_table, name);
}

std::vector<EventDescription> Catalogue::KnownEvents() const {
  std::vector<EventDescription> events;
  std::set<std::string> lower_names;
  for (const GenericEvent& event : GenericEvents()) {
    events.push_back({std::string(event.name), std::string(event.description)});
    lower_names.insert(Lower(event.name));
  }

  for (const CorePmu& pmu : pmus_) {
    for (const auto& [name, terms] : pmu.events) {
      const bool is_new = lower_names.insert(Lower(name)).second;
      if (is_new) events.push_back({name, fmt::format("{}/{}/", pmu.name, terms)});
    }
  }

  for (EventDescription& event : PfmEvents(cpu_.pfm_table)) events.push_back(std::move(event));
  for (const ExtraEvent& event : kExtraEvents) {
    if (event.family == cpu_.family) events.push_back({event.name, event.description});
  }
  return events;
}

}  // namespace xprof
