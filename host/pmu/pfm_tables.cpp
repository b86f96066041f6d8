#include "host/pmu/pfm_tables.h"

#include <perfmon/pfmlib_perf_event.h>

#include <cstdlib>

namespace xprof {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): LoadPfmTables() is called before any thread starts.
bool InitializePfm() {
  // Without this variable, libpfm4 encodes only the events of this machine's CPU.
  constexpr const char* kEncodeForOtherCpus = "LIBPFM_ENCODE_INACTIVE";

  setenv(kEncodeForOtherCpus, "1", /*replace=*/1);
  const bool succeeded = pfm_initialize() == PFM_SUCCESS;
  unsetenv(kEncodeForOtherCpus);
  return succeeded;
}
// NOLINTEND(concurrency-mt-unsafe)

bool IsPfmReady() {
  static const bool is_ready = InitializePfm();
  return is_ready;
}

// Adds a row for each unit mask of the event, or one for the event itself if it has none.
void DescribePfmEvent(int index, std::vector<EventDescription>& events) {
  pfm_event_info_t event{.size = sizeof event};
  if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS) return;

  bool has_unit_mask = false;
  for (int number = 0; number < event.nattrs; ++number) {
    pfm_event_attr_info_t attribute{.size = sizeof attribute};
    if (pfm_get_event_attr_info(index, number, PFM_OS_NONE, &attribute) != PFM_SUCCESS) continue;
    if (attribute.type != PFM_ATTR_UMASK) continue;
    events.push_back({std::string(event.name) + "." + attribute.name, attribute.desc});
    has_unit_mask = true;
  }
  if (!has_unit_mask) events.push_back({event.name, event.desc});
}

}  // namespace

void LoadPfmTables() { IsPfmReady(); }

std::optional<EventCode> PfmEncode(const std::string& table, const std::string& event) {
  constexpr int kKernelAndUserMode = PFM_PLM0 | PFM_PLM3;
  if (table.empty() || !IsPfmReady()) return std::nullopt;

  const std::string full_name = table + "::" + event;
  perf_event_attr attr{};
  pfm_perf_encode_arg_t argument{.attr = &attr, .size = sizeof argument};
  const int status =
      pfm_get_os_event_encoding(full_name.c_str(), kKernelAndUserMode, PFM_OS_PERF_EVENT, &argument);
  if (status != PFM_SUCCESS) return std::nullopt;
  return EventCode{
      .type = PERF_TYPE_RAW, .config = attr.config, .config1 = attr.config1, .config2 = attr.config2};
}

std::vector<EventDescription> PfmEvents(const std::string& table) {
  std::vector<EventDescription> events;
  if (!IsPfmReady()) return events;

  for (int number = 0; number < PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t pmu{.size = sizeof pmu};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(number), &pmu) != PFM_SUCCESS || pmu.name != table) continue;
    // pfm_get_event_next follows only the PMUs of this machine. But a PMU's events have indexes in a row.
    for (int place = 0; place < pmu.nevents; ++place) DescribePfmEvent(pmu.first_event + place, events);
  }
  return events;
}

}  // namespace xprof
