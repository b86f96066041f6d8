#include "host/pmu/event_syntax.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "host/base/choices.h"
#include "host/base/error.h"
#include "host/base/values.h"
#include "host/pmu/sysfs_events.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The levels of perf_event's precise_ip. `precise` and `pdir` are VTune's words.
constexpr Named<uint8_t> kPrecisions[] = {{"p", 1}, {"pp", 2}, {"ppp", 3}, {"precise", 2}, {"pdir", 2}};

// Fields of the event select register, which Intel and AMD lay out alike.
constexpr const char* kCounterMaskField = "config:24-31";
constexpr Named<const char*> kEventSelectFlags[] = {{"e", "config:18"},
                                                    {"edge", "config:18"},
                                                    {"any", "config:21"},
                                                    {"i", "config:23"},
                                                    {"inv", "config:23"}};

template <typename Value, size_t kCount>
std::optional<Value> ValueOfModifier(const Named<Value> (&table)[kCount], const std::string& key) {
  for (const Named<Value>& row : table) {
    if (row.name == key) return row.value;
  }
  return std::nullopt;
}

// libpfm4 writes unit masks after colons too. A modifier is short, has a value, or is one of a few words.
bool IsUnitMask(const std::string& part) {
  constexpr std::string_view kLongModifiers[] = {"inv", "any", "edge", "pdir", "sample", "ppp"};
  return part.size() > 2 && !Contains(part, "=") && std::ranges::count(kLongModifiers, Lower(part)) == 0;
}

uint64_t EventSelectOf(EventRole role, CpuFamily family) {
  constexpr uint64_t kRetiredInstructions = 0xc0;
  constexpr uint64_t kAmdCycles = 0x76;
  constexpr uint64_t kIntelCycles = 0x3c;

  if (role == EventRole::kInstructions) return kRetiredInstructions;
  return family == kZen || family == kZen4 ? kAmdCycles : kIntelCycles;
}

// A generic code has no fields to set, so cycles and instructions get the CPU's own code instead. Such an
// event has one code for each PMU.
void ReplaceGenericCodes(CpuFamily family, std::span<const CorePmu> pmus, Event& event) {
  if (event.role == EventRole::kOther || family == kKnightsCorner) return;

  for (size_t index = 0; index < event.spec.codes.size(); ++index) {
    EventCode& code = event.spec.codes[index];
    if (code.type != PERF_TYPE_HARDWARE) continue;
    code.type = pmus[index].type;
    code.config = EventSelectOf(event.role, family);
  }
}

struct EventSelectField {
  const char* format;
  uint64_t value;
};

std::optional<EventSelectField> FieldOfModifier(const std::string& key, const std::string& value) {
  if (key == "cmask" || key == "c") return EventSelectField{kCounterMaskField, ParseCount(value, "cmask")};

  const std::optional<const char*> flag = ValueOfModifier(kEventSelectFlags, key);
  if (!flag) return std::nullopt;
  return EventSelectField{*flag, ParseBool(value) ? 1U : 0U};
}

// False if the event has no such field, or the value does not fit.
bool SetEventSelectField(const EventSelectField& field, CpuFamily family, EventSpec& spec) {
  for (EventCode& code : spec.codes) {
    const bool has_event_select = family != kArm && code.type >= PERF_TYPE_RAW;
    if (!has_event_select || !SetFormatField(field.format, field.value, code)) return false;
  }
  return true;
}

// False if the key names no mode.
bool ApplyModeModifier(const std::string& key, const std::string& value, EventSpec& spec) {
  if (key == "u") {
    spec.kernel = false;
  } else if (key == "k") {
    spec.user = false;
  } else if (key == "usr") {
    spec.user = ParseBool(value);
  } else if (key == "os") {
    spec.kernel = ParseBool(value);
  } else {
    return false;
  }

  if (!spec.user && !spec.kernel) {
    throw UsageError(spec.metric.name + " leaves out both user and kernel mode", "drop a modifier");
  }
  return true;
}

}  // namespace

std::vector<std::string> SplitEventList(const std::string& text) {
  std::vector<std::string> events;
  for (const std::string& untrimmed : Split(text, ',')) {
    const std::string part = Trim(untrimmed);
    const bool is_inside_terms = !events.empty() && std::ranges::count(events.back(), '/') == 1;
    if (is_inside_terms) {
      events.back() += "," + part;
    } else if (!part.empty()) {
      events.push_back(part);
    }
  }
  return events;
}

EventText SplitOffModifiers(const std::string& text) {
  const std::vector<std::string> parts = Split(text + ":", ':');  // So that there is at least one.
  EventText event{.name = parts.front()};
  for (const std::string& part : std::span(parts).subspan(1)) {
    if (event.modifiers.empty() && IsUnitMask(part)) {
      event.name += "." + part;
    } else {
      event.modifiers.push_back(part);
    }
  }
  return event;
}

void ApplyModifier(const std::string& modifier, CpuFamily family, std::span<const CorePmu> pmus,
                   Event& event) {
  const size_t equals = modifier.find('=');
  const std::string key = Lower(modifier.substr(0, equals));
  const std::string value = equals == std::string::npos ? "1" : modifier.substr(equals + 1);
  EventSpec& spec = event.spec;

  // These do not change what is counted, so they stay out of the metric's name.
  if (key.empty() || key == "sample") return;
  if (key == "sa" || key == "period") {
    spec.metric.period = ParseCount(value, "an event's period", /*least=*/1);
    event.has_own_period = true;
    return;
  }

  spec.metric.name += ":" + modifier;
  if (ApplyModeModifier(key, value, spec)) return;
  if (const std::optional<uint8_t> precision = ValueOfModifier(kPrecisions, key)) {
    spec.precise = ParseBool(value) ? *precision : 0;
    return;
  }

  const std::optional<EventSelectField> field = FieldOfModifier(key, value);
  if (!field) {
    throw UsageError("unknown event modifier '" + modifier + "'",
                     "use sa=N, u, k, usr=, os=, cmask=N, e, inv, any or precise");
  }
  ReplaceGenericCodes(family, pmus, event);
  if (!SetEventSelectField(*field, family, spec)) {
    throw UsageError("the modifier " + modifier + " does not fit this event",
                     "use it on an x86 CPU's own events, with a value up to 255");
  }
}

}  // namespace xprof
