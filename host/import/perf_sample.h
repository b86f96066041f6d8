// Finds the event of a record in a perf recording, and makes the best stack that a sample's fields allow.
#pragma once

#include <cstdint>
#include <vector>

#include "drivers/perf_format/sample_fields.h"
#include "host/import/recording_description.h"
#include "target/record/stack_sample.h"

namespace xprof {

// It points into itself, and into the record that it was read from.
struct RecordedSample {
  RecordedSample() = default;
  RecordedSample(const RecordedSample&) = delete;
  RecordedSample& operator=(const RecordedSample&) = delete;

  const RecordedEvent* event = nullptr;
  StackSample sample;  // Without its time and its metric.
  Registers registers;
  StackMemory memory;
  // When one event samples for its whole group: the running count of each member.
  std::vector<CounterValue> counters;
  // When the stack is from the CPU's branch records: the address of the oldest call. Otherwise zero.
  uint64_t outermost_call_address = 0;
};

// Zero when the record has none.
uint64_t TimeOfRecord(const RecordingDescription& recording, const perf::RecordHeader& header,
                      ByteReader body);

// `recorded` must be fresh. False if the sample is damaged, or is of an unknown event.
[[nodiscard]] bool ReadRecordedSample(const RecordingDescription& recording, const perf::RecordHeader& header,
                                      ByteReader body, RecordedSample& recorded);

}  // namespace xprof
