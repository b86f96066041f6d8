#include "drivers/thread_events/overflow_event.h"

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/pmus.h"

namespace xprof {

perf::Attr OverflowAttr(const EventSpec& event, uint64_t period) {
  perf::Attr attr;
  attr.flags = perf::kDisabled | perf::kUserCodeOnly;
  attr.read_format = kEventCountsFormat;
  attr.sample_type = perf::kSampleId;
  attr.wakeup = 1;
  EncodeEvent(event, event.codes.front(), attr);
  attr.period = period;
  return attr;
}

std::vector<uint64_t> TakeOverflows(PerfRing& ring) {
  std::vector<uint64_t> ids;
  ring.Drain([&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) ids.push_back(body.Fixed<uint64_t>());
  });
  return ids;
}

}  // namespace xprof
