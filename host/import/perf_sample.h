// Samples in any layout that perf may have asked for, as perf_event_open(2) gives them.
#pragma once

#include "drivers/perf_format/perf_records.h"
#include "host/import/perf_file.h"

namespace xprof {

struct RecordedSample : ParsedSample {
  const RecordedEvent* event = nullptr;
  // Ids and running counts, when one event samples for its group.
  std::vector<std::pair<uint64_t, uint64_t>> counts;
  uint64_t outermost_call = 0;  // Its address, when the stack is from the CPU's branch records.
};

// Zero when the record has none.
uint64_t TimeOfRecord(const PerfFile& file, const perf::RecordHeader& header, ByteReader body);
// `sample` points into `body`.
bool ParseRecordedSample(const PerfFile& file, const perf::RecordHeader& header, ByteReader body,
                         RecordedSample& sample);

}  // namespace xprof
