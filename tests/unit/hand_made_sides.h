// Hand-made streams of a host and its cards.
#pragma once

#include <string>

#include "tests/unit/hand_made_stream.h"

namespace xprof::made {

// It starts so long after a Stream with the defaults does, and its own clock is another.
inline Stream Card(const std::string& name = "mic0", uint64_t delay_ns = 0) {
  Stream card({.host = name, .start_ns = 3 * kSecond, .unix_ns = Run().unix_ns + delay_ns});
  card.Write(StreamRecord{.host = name,
                          .architecture = "k1om",
                          .cpu_count = 244,
                          .driver = kPerfEventDriverName,
                          .is_offload_target = true});
  return card;
}

struct Work {
  uint64_t from_ms = 0;
  uint64_t until_ms = 0;
  uint32_t cpu = 0;
  Code code = kSolve;
  StackEnd end = StackEnd::kComplete;
};

// A sample at the end of each millisecond.
inline void AddWork(Stream& stream, const Work& work) {
  const SampleRecord sample{.stack = stream.Stack({work.code}),
                            .thread = 1,
                            .cpu = work.cpu,
                            .metric = stream.Metric(MetricRole::kCpuTime),
                            .weight = kMillisecond,
                            .end = work.end};
  for (uint64_t ms = work.from_ms + 1; ms <= work.until_ms; ++ms) stream.WriteAt(ms * kMillisecond, sample);
}

}  // namespace xprof::made
