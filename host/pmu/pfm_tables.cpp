#include "host/pmu/pfm_tables.h"

#include <perfmon/pfmlib_perf_event.h>

#include <cstdlib>

namespace xprof {
namespace {

bool Initialize() {
  static const bool is_ready = [] {
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);  // The tables of other CPUs than this one.
    const bool succeeded = pfm_initialize() == PFM_SUCCESS;
    unsetenv("LIBPFM_ENCODE_INACTIVE");
    return succeeded;
  }();
  return is_ready;
}

void AddEvent(int index, std::vector<Label>& events) {
  pfm_event_info_t event{.size = sizeof event};
  if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return;
  const size_t before = events.size();
  for (int number = 0; number < event.nattrs; ++number) {
    pfm_event_attr_info_t mask{.size = sizeof mask};
    if (pfm_get_event_attr_info(index, number, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK) {
      events.push_back({std::string(event.name) + "." + mask.name, mask.desc});
    }
  }
  if (events.size() == before) events.push_back({event.name, event.desc});
}

}  // namespace

void LoadPfmTables() { Initialize(); }

std::optional<EventCode> PfmEncode(const std::string& table, const std::string& event) {
  perf_event_attr attr{};
  pfm_perf_encode_arg_t argument{.attr = &attr, .size = sizeof argument};
  if (table.empty() || !Initialize() ||
      pfm_get_os_event_encoding((table + "::" + event).c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                &argument) != PFM_SUCCESS) {
    return std::nullopt;
  }
  return EventCode{PERF_TYPE_RAW, attr.config, attr.config1, attr.config2};
}

std::vector<Label> PfmEvents(const std::string& table) {
  std::vector<Label> events;
  for (int number = 0; Initialize() && number < PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t pmu{.size = sizeof pmu};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(number), &pmu) != PFM_SUCCESS || pmu.name != table) continue;
    // An event's index is its PMU's first plus its place; pfm_get_event_next follows only PMUs that are
    // present.
    for (int place = 0; place < pmu.nevents; ++place) AddEvent(pmu.first_event + place, events);
  }
  return events;
}

}  // namespace xprof
