// Carries records from the thread that drains the rings to the thread that unwinds, so that draining never
// waits. When the second falls behind, stacks are cut first, then samples dropped, and never mappings.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/perf_event/perf_records.h"
#include "target/record/time_sorter.h"

namespace xprof {

struct QueuedRecord {
  perf::RecordHeader header{};
  bool was_cut = false;
  ByteReader body;
  std::shared_ptr<const std::string> block;  // Owns the body.
};

class RecordQueue {
 public:
  static constexpr size_t kDefaultCapacityBytes = size_t{24} << 20;

  RecordQueue(const SampleParser& parser, size_t capacity_bytes)
      : parser_(parser), capacity_bytes_(capacity_bytes) {}

  // For the draining thread.
  void Add(const perf::RecordHeader& header, ByteReader body);
  void EndPass();
  void Close();

  // For the other. Waits for records, and delivers them in time order. False once closed and empty.
  bool Deliver(const std::function<void(const QueuedRecord&)>& deliver);
  // Samples dropped since the last call.
  uint64_t TakeDropCount() { return dropped_.exchange(0); }

 private:
  std::shared_ptr<std::string> NewBlock();

  const SampleParser parser_;
  const size_t capacity_bytes_;
  std::atomic<size_t> held_bytes_{0};
  std::atomic<uint64_t> dropped_{0};

  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<std::unique_ptr<std::string>> spare_blocks_;  // Reused, to spare the page faults.
  std::vector<QueuedRecord> ready_;
  bool closed_ = false;

  std::shared_ptr<std::string> block_;
  TimeSorter<QueuedRecord> sorter_;
};

}  // namespace xprof
