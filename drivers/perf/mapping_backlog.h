// The mappings that have left the rings, and have not reached the sink yet.
#pragma once

#include <atomic>
#include <cstdint>

#include "drivers/files/early_holds.h"
#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/record/task_sink.h"

namespace xprof {

// A mapping may wait in the queue for longer than its file exists, so fresh files are held open meanwhile.
// Any thread may use this.
class MappingBacklog {
 public:
  // Each record must get both calls, with the same time.
  void OnQueued(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns);
  void Deliver(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns, TaskSink& sink);

  bool IsEmpty() const { return count_ == 0; }

 private:
  std::atomic<uint64_t> count_{0};
  EarlyHolds early_holds_;
};

}  // namespace xprof
