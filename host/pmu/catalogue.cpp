#include "host/pmu/catalogue.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "host/base/error.h"
#include "host/base/values.h"
#include "host/pmu/pfm_tables.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Primes, so that a period does not fall into step with a loop.
constexpr uint64_t kCommonPeriod = 2000003;
constexpr uint64_t kRarePeriod = 100003;

struct GenericEvent {
  std::string_view name;
  uint32_t type;
  uint64_t config;
  uint64_t period;
  const char* description;
  bool is_kernel_only = false;
};

constexpr uint64_t Cache(uint64_t cache, uint64_t operation, uint64_t result) {
  return cache | operation << 8 | result << 16;
}
constexpr uint32_t kHardware = PERF_TYPE_HARDWARE;
constexpr uint32_t kSoftware = PERF_TYPE_SOFTWARE;
constexpr uint32_t kCache = PERF_TYPE_HW_CACHE;

constexpr GenericEvent kGeneric[] = {
    {"cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES, kCommonPeriod, "Core cycles"},
    {"instructions", kHardware, PERF_COUNT_HW_INSTRUCTIONS, kCommonPeriod, "Instructions retired"},
    {"cache-references", kHardware, PERF_COUNT_HW_CACHE_REFERENCES, kRarePeriod,
     "Cache accesses, on most CPUs of the last level"},
    {"cache-misses", kHardware, PERF_COUNT_HW_CACHE_MISSES, kRarePeriod,
     "Cache misses, on most CPUs of the last level"},
    {"branches", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, kCommonPeriod, "Branches retired"},
    {"branch-instructions", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, kCommonPeriod, "Branches retired"},
    {"branch-misses", kHardware, PERF_COUNT_HW_BRANCH_MISSES, kRarePeriod, "Mispredicted branches"},
    {"bus-cycles", kHardware, PERF_COUNT_HW_BUS_CYCLES, kRarePeriod, "Bus cycles"},
    {"stalled-cycles-frontend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, kCommonPeriod,
     "Cycles with nothing to issue"},
    {"stalled-cycles-backend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, kCommonPeriod,
     "Cycles with nothing able to retire"},
    {"ref-cycles", kHardware, PERF_COUNT_HW_REF_CPU_CYCLES, kCommonPeriod, "Cycles at the nominal frequency"},
    {"L1-dcache-loads", kCache, Cache(PERF_COUNT_HW_CACHE_L1D, 0, 0), kCommonPeriod,
     "Loads from the first-level data cache"},
    {"L1-dcache-load-misses", kCache, Cache(PERF_COUNT_HW_CACHE_L1D, 0, 1), kRarePeriod,
     "Loads that miss it"},
    {"L1-dcache-stores", kCache, Cache(PERF_COUNT_HW_CACHE_L1D, 1, 0), kCommonPeriod, "Stores to it"},
    {"L1-icache-load-misses", kCache, Cache(PERF_COUNT_HW_CACHE_L1I, 0, 1), kRarePeriod,
     "Fetches that miss the instruction cache"},
    {"LLC-loads", kCache, Cache(PERF_COUNT_HW_CACHE_LL, 0, 0), kRarePeriod,
     "Loads from the last-level cache"},
    {"LLC-load-misses", kCache, Cache(PERF_COUNT_HW_CACHE_LL, 0, 1), kRarePeriod, "Loads that miss it"},
    {"dTLB-loads", kCache, Cache(PERF_COUNT_HW_CACHE_DTLB, 0, 0), kCommonPeriod,
     "Loads that look in the data TLB"},
    {"dTLB-load-misses", kCache, Cache(PERF_COUNT_HW_CACHE_DTLB, 0, 1), kRarePeriod, "Loads that miss it"},
    {"iTLB-load-misses", kCache, Cache(PERF_COUNT_HW_CACHE_ITLB, 0, 1), kRarePeriod,
     "Fetches that miss the instruction TLB"},
    {"cpu-clock", kSoftware, PERF_COUNT_SW_CPU_CLOCK, 1000000, "CPU time, in nanoseconds"},
    {"task-clock", kSoftware, PERF_COUNT_SW_TASK_CLOCK, 1000000, "CPU time, in nanoseconds"},
    {"page-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS, 11, "Page faults"},
    {"minor-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN, 11, "Page faults that read no disk"},
    {"major-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1, "Page faults that read a disk"},
    {"context-switches", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES, 1, "Times that a thread left its CPU",
     true},
    {"cpu-migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS, 1, "Times that a thread changed CPU", true},
};

EventRole RoleOf(const std::string& lower) {
  const auto is_among = [&](const char* names) { return Contains(names, " " + lower + " "); };
  if (is_among(" cycles cpu-cycles cpu_cycles cpu_clk_unhalted cpu_clk_unhalted.thread "
               "cpu_clk_unhalted.thread_p cpu_clk_unhalted.core "
               "cpu_clk_unhalted.core_p unhalted_core_cycles cycles_not_in_halt ")) {
    return EventRole::kCycles;
  }
  return is_among(
             " instructions inst_retired inst_retired.any inst_retired.any_p instructions_executed "
             "instructions_retired retired_instructions ")
             ? EventRole::kInstructions
             : EventRole::kOther;
}

uint64_t DefaultPeriod(const std::string& lower) {
  const auto names = [&](const char* part) { return Contains(lower, part); };
  return std::ranges::any_of(std::initializer_list<const char*>{"mis", "refill", "walk", "fill", "inflight"},
                             names)
             ? kRarePeriod
             : kCommonPeriod;
}

const Label* FindEntry(const std::vector<Label>& entries, const std::string& name) {
  const auto found =
      std::ranges::find(entries, Lower(name), [](const Label& entry) { return Lower(entry.key); });
  return found != entries.end() ? &*found : nullptr;
}

// A format such as config:0-7,32-35 takes a value's bits from the lowest up.
bool SetField(const std::string& format, uint64_t value, EventCode& code) {
  uint64_t& word = format.starts_with("config1")   ? code.config1
                   : format.starts_with("config2") ? code.config2
                                                   : code.config;
  for (const std::string& range : Split(format.substr(format.find(':') + 1), ',')) {
    const uint64_t first = std::strtoul(range.c_str(), nullptr, 10);
    const uint64_t last = std::strtoul(range.c_str() + (range.find('-') + 1), nullptr, 10);
    for (uint64_t bit = first; bit <= last && bit < 64; ++bit, value >>= 1)
      word = (word & ~(uint64_t{1} << bit)) | (value & 1) << bit;
  }
  return value == 0;
}

std::optional<EventCode> EncodeTerms(const CorePmu& pmu, const std::string& terms) {
  const Label* named = FindEntry(pmu.events, terms);
  EventCode code;
  for (const std::string& term : Split(named != nullptr ? named->value : terms, ',')) {
    const size_t equals = term.find('=');
    const Label* format = FindEntry(pmu.formats, term.substr(0, equals));
    char* end = nullptr;
    const uint64_t value =
        equals == std::string::npos ? 1 : std::strtoull(term.c_str() + equals + 1, &end, 0);
    if (format == nullptr || (end != nullptr && *end != '\0') || !SetField(format->value, value, code))
      return std::nullopt;
  }
  return code;
}

}  // namespace

std::vector<std::string> SplitEventList(const std::string& text) {
  std::vector<std::string> events;
  for (const std::string& part : Split(text, ',')) {
    const bool continues = !events.empty() && std::ranges::count(events.back(), '/') == 1;
    if (continues) events.back() += "," + Trim(part);
    if (!continues && !Trim(part).empty()) events.push_back(Trim(part));
  }
  return events;
}

Catalogue::Catalogue(const TargetInfo& target) : cpu_(IdentifyCpu(target)), pmus_(target.core_pmus) {
  if (pmus_.empty()) pmus_.push_back({"cpu", PERF_TYPE_RAW});
  if (pmus_.size() == 1) pmus_[0].cpus.clear();
}

std::vector<EventCode> Catalogue::NativeCodes(const std::string& name) const {
  const bool is_raw = name.size() > 1 && name.size() <= 17 && name[0] == 'r' &&
                      name.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string::npos;
  std::vector<EventCode> codes;
  for (const CorePmu& pmu : pmus_) {
    std::optional<EventCode> code;
    if (is_raw) code = EventCode{0, std::strtoull(name.c_str() + 1, nullptr, 16)};
    if (name.starts_with(pmu.name + "/") && !Between(name, "/", "/").empty())
      code = EncodeTerms(pmu, Between(name, "/", "/"));
    if (!code && FindEntry(pmu.events, name) != nullptr) code = EncodeTerms(pmu, name);
    if (!code && pmu.name != "cpu_atom") code = PfmEncode(cpu_.pfm_table, name);
    if (code) codes.push_back({pmu.type, code->config, code->config1, code->config2, pmu.cpus});
  }
  return codes;
}

// With several types of core, the upper half of a generic event's number names the PMU.
std::vector<EventCode> Catalogue::GenericCodes(uint32_t type, uint64_t config) const {
  if (type == kSoftware || pmus_.size() == 1) return {{type, config}};
  std::vector<EventCode> codes;
  codes.reserve(pmus_.size());
  for (const CorePmu& pmu : pmus_) codes.push_back({type, config | uint64_t{pmu.type} << 32, 0, 0, pmu.cpus});
  return codes;
}

Event Catalogue::Find(const std::string& text) const {
  std::vector<std::string> parts = Split(text + ":", ':');
  // libpfm4 writes unit masks after colons too.
  while (parts.size() > 1 && parts[1].size() > 2 && !Contains(parts[1], "=") &&
         !Contains(" inv any edge pdir sample ppp ", " " + Lower(parts[1]) + " ")) {
    parts[0] += "." + parts[1];
    parts.erase(parts.begin() + 1);
  }
  const std::string name = parts[0];
  const std::string lower = Lower(name);
  Event event{{{0, name, Unit::kEvents, DefaultPeriod(lower), MetricKind::kOrdinary, true}}, RoleOf(lower)};
  const auto* generic =
      std::ranges::find(kGeneric, lower, [](const GenericEvent& row) { return Lower(row.name); });
  // Knights Corner's BRANCHES is its own event, which its kernel has no generic name for.
  if (generic != std::end(kGeneric) && generic->name != name && !NativeCodes(name).empty() &&
      generic->type == kHardware && event.role == EventRole::kOther)
    generic = std::end(kGeneric);
  // libpfm4 gives the fixed counters codes that only some kernels know.
  const bool is_fixed = lower == "cpu_clk_unhalted.thread" || lower == "inst_retired.any";
  if (generic == std::end(kGeneric) && !is_fixed) event.spec.codes = NativeCodes(name);
  if (generic == std::end(kGeneric) && event.role != EventRole::kOther &&
      event.spec.codes.size() < pmus_.size()) {
    generic = &kGeneric[event.role == EventRole::kCycles ? 0 : 1];
    const bool is_own =
        (is_fixed || !event.spec.codes.empty()) && (cpu_.family & (kSkylake | kIceLake | kOtherIntel)) != 0;
    if (!is_own && lower != "cpu-cycles")
      event.note = name + " is not an event of this CPU, so its own " + std::string(generic->name) +
                   " are counted under that name.";
  }
  if (generic != std::end(kGeneric)) {
    event.spec.codes = GenericCodes(generic->type, generic->config);
    event.spec.metric.period = generic->period;
    event.spec.user = !generic->is_kernel_only;
  } else if (!event.spec.codes.empty() && event.spec.codes.size() < pmus_.size()) {
    event.note = name + " is counted only on CPUs " + event.spec.codes[0].cpus +
                 "; the other cores have no such event.";
  }
  for (size_t index = 1; index < parts.size(); ++index) ApplyModifier(parts[index], event);
  return event;
}

void Catalogue::ApplyModifier(const std::string& modifier, Event& event) const {
  const size_t equals = modifier.find('=');
  const std::string key = Lower(modifier.substr(0, equals));
  const std::string value = equals == std::string::npos ? "1" : modifier.substr(equals + 1);
  EventSpec& spec = event.spec;
  if (key.empty() || key == "sample") return;
  if (key == "sa" || key == "period") {
    spec.metric.period = ParseCount(value, "an event's period", 1);
    event.has_own_period = true;
    return;
  }
  spec.metric.name += ":" + modifier;
  const auto set_x86_field = [&](const char* format, uint64_t number) {
    for (EventCode& code : spec.codes) {
      if (code.type == kHardware && event.role != EventRole::kOther && cpu_.family != kKnightsCorner) {
        const uint64_t cycles = (cpu_.family & (kZen | kZen4)) != 0 ? 0x76 : 0x3c;
        code = {pmus_[static_cast<size_t>(&code - spec.codes.data())].type,
                event.role == EventRole::kCycles ? cycles : 0xc0, 0, 0, code.cpus};
      }
      if (cpu_.family == kArm || code.type < PERF_TYPE_RAW || !SetField(format, number, code)) {
        throw UsageError("the modifier " + modifier + " does not fit this event",
                         "use it on an x86 CPU's own events, with a value up to 255");
      }
    }
  };
  if (key == "u" || key == "k") {
    (key == "u" ? spec.kernel : spec.user) = false;
  } else if (key == "usr" || key == "os") {
    (key == "usr" ? spec.user : spec.kernel) = ParseBool(value);
  } else if (key == "precise" || key == "pdir" || key == "p" || key == "pp" || key == "ppp") {
    spec.precise = !ParseBool(value) ? 0 : key == "p" ? 1 : key == "ppp" ? 3 : 2;
  } else if (key == "cmask" || key == "c") {
    set_x86_field("config:24-31", ParseCount(value, "cmask"));
  } else if (key == "e" || key == "edge" || key == "inv" || key == "i" || key == "any") {
    set_x86_field(key[0] == 'e'   ? "config:18"
                  : key[0] == 'i' ? "config:23"
                                  : "config:21",
                  ParseBool(value) ? 1 : 0);
  } else {
    throw UsageError("unknown event modifier '" + modifier + "'",
                     "use sa=N, u, k, usr=, os=, cmask=N, e, inv, any or precise");
  }
  if (!spec.user && !spec.kernel)
    throw UsageError(spec.metric.name + " leaves out both user and kernel mode", "drop a modifier");
}

std::vector<Label> Catalogue::Names() const {
  std::vector<Label> names;
  for (const GenericEvent& event : kGeneric) names.push_back({std::string(event.name), event.description});
  for (const CorePmu& pmu : pmus_) {
    for (const Label& event : pmu.events) {
      if (FindEntry(names, event.key) == nullptr)
        names.push_back({event.key, pmu.name + "/" + event.value + "/"});
    }
  }
  for (Label& event : PfmEvents(cpu_.pfm_table)) names.push_back(std::move(event));
  return names;
}

}  // namespace xprof
