// Carries records from the thread that drains the rings to the thread that unwinds, so that draining never
// waits. When the second falls behind, stacks are cut first, then samples and switches are dropped, and at
// twice the capacity mappings too.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/perf_format/perf_records.h"
#include "target/record/time_sorter.h"

namespace xprof {

// Records of our own. The kernel's types are small numbers.
enum OwnRecordType : uint32_t {
  kRecordLostTasks = 0x10000,  // A loss record from a task ring.
  kRecordSwitchLossBegins,
  kRecordSwitchLossEnds,
  kRecordResumed,  // A process has been given events anew. The body is its id.
};

struct QueuedRecord {
  perf::RecordHeader header{};
  uint64_t time = 0;  // On perf_event's clock.
  bool was_cut = false;
  ByteReader body;
  std::shared_ptr<const std::string> block;  // Owns the body.
};

class RecordQueue {
 public:
  static constexpr size_t kDefaultCapacityBytes = size_t{24} << 20;

  RecordQueue(const SampleParser& parser, size_t capacity_bytes)
      : parser_(parser), capacity_bytes_(capacity_bytes) {}

  // For the draining thread. False if the record was dropped.
  bool Add(const perf::RecordHeader& header, ByteReader body);
  void AddResumed(uint32_t pid, uint64_t time);
  // Switch records from between these times may be missing.
  void AddSwitchLoss(uint64_t from, uint64_t until);
  void EndPass();
  void Close();

  // For the other. Waits for records, and delivers them in time order. False once closed and empty.
  bool Deliver(const std::function<void(const QueuedRecord&)>& deliver);
  // Dropped since the last call.
  uint64_t TakeDropCount() { return dropped_.exchange(0); }
  uint64_t TakeTaskDropCount() { return dropped_task_records_.exchange(0); }

 private:
  void Store(QueuedRecord record, ByteReader body);
  void StoreOwn(OwnRecordType type, uint64_t time, ByteReader body);
  void MarkSwitchLoss();
  std::shared_ptr<std::string> NewBlock();

  const SampleParser parser_;
  const size_t capacity_bytes_;
  std::atomic<size_t> held_bytes_{0};
  std::atomic<uint64_t> dropped_{0};
  std::atomic<uint64_t> dropped_task_records_{0};

  std::mutex mutex_;
  std::condition_variable filled_;
  std::vector<std::unique_ptr<std::string>> spare_blocks_;  // Reused, to spare the page faults.
  std::vector<QueuedRecord> ready_;
  bool closed_ = false;

  std::shared_ptr<std::string> block_;
  TimeSorter<QueuedRecord> sorter_;
  uint64_t loss_from_ = kNoTime;  // Of switch records, unless its beginning has been marked.
  uint64_t loss_until_ = 0;
  bool is_in_loss_ = false;
};

}  // namespace xprof
