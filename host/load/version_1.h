// Converts the streams of format version 1 as they are loaded. That version had no roles, tracks or slices: a
// metric was known by its name, a device by its label, and each slice was stored as one or two samples.
#pragma once

#include <cstdint>

#include "host/load/stream_timeline.h"
#include "target/format/records.h"

namespace xprof {

struct Version1SampleRecord : SampleRecord {
  uint64_t unused = 0;
  uint64_t since_cause_ns = 0;  // As in SliceRecord.
  XPROF_FIELDS(time_step_ns, stack, thread, cpu, metric, weight, end, labels, unused, since_cause_ns)
};

// Gives the metric the role that its name stood for.
MetricRecord ConvertVersion1Metric(MetricRecord metric);

// Adds the sample to the timeline, as a slice if its weight is the length of one.
void ConvertVersion1Sample(const Version1SampleRecord& record, StreamTimeline& timeline);

}  // namespace xprof
