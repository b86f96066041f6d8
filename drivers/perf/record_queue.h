// Takes records from the thread that drains the rings to the thread that unwinds, and puts them in time
// order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/perf/block_pool.h"
#include "drivers/perf_format/sample_parser.h"
#include "target/record/time_sorter.h"

namespace xprof {

// Records of our own, which must keep their place among the kernel's. The kernel's types are small numbers.
enum OwnRecordType : uint32_t {
  kRecordLostTasks = 0x10000,  // A PERF_RECORD_LOST from a task ring.
  kRecordSwitchLossBegins,     // From here on, records of context switches may be missing...
  kRecordSwitchLossEnds,       // ... up to here.
  kRecordResumed,              // A process that had lost its events has new ones. The body is its pid.
};

struct QueuedRecord {
  perf::RecordHeader header{};
  uint64_t time = 0;                         // On perf_event's clock, like all times of the queue.
  bool was_cut = false;                      // The queue has shortened this sample's stack.
  ByteReader body;                           // A sample's is trimmed; see SampleParser.
  std::shared_ptr<const std::string> block;  // Owns the body.
};

// The draining thread never waits for the delivering one, since the rings would overflow meanwhile. Instead,
// the fuller the queue is, the less it keeps:
//
//   from two thirds of its capacity   stacks are cut short
//   from its capacity                 samples and context switches are dropped
//   from twice its capacity           so are the records of tasks and mappings
class RecordQueue {
 public:
  static constexpr size_t kDefaultCapacityBytes = size_t{24} << 20;

  RecordQueue(const SampleParser& parser, size_t capacity_bytes)
      : parser_(parser), capacity_bytes_(capacity_bytes) {}

  // These are for the draining thread.

  // Copies the record. False if it was dropped.
  bool Add(const perf::RecordHeader& header, ByteReader body);
  void AddResumed(uint32_t pid, uint64_t time);
  // Switch records from between these times may be missing.
  void AddSwitchLoss(uint64_t from, uint64_t until);
  // After each pass over all rings. Hands over the records that no later one can precede; see TimeSorter.
  void EndPass();
  // Hands over all the rest.
  void Close();

  // These are for the delivering thread.

  // Waits for records, and delivers those that are there. False once the queue is closed and empty.
  bool Deliver(const std::function<void(const QueuedRecord&)>& deliver);
  // How many were dropped since the last call: of samples and switches, and of all other records.
  uint64_t TakeDropCount() { return dropped_samples_.exchange(0); }
  uint64_t TakeTaskDropCount() { return dropped_task_records_.exchange(0); }

 private:
  static constexpr uint64_t kNoLoss = UINT64_MAX;

  bool AddSample(QueuedRecord record, ByteReader body);
  void Store(QueuedRecord record, ByteReader body);
  void StoreOwn(OwnRecordType type, uint64_t time, ByteReader body);
  void MarkSwitchLoss();

  const SampleParser parser_;
  const size_t capacity_bytes_;
  BlockPool blocks_;  // Declared before all that holds a block.
  std::atomic<size_t> held_bytes_{0};
  std::atomic<uint64_t> dropped_samples_{0};
  std::atomic<uint64_t> dropped_task_records_{0};

  std::mutex mutex_;  // For the next two.
  std::vector<QueuedRecord> ready_;
  bool is_closed_ = false;
  std::condition_variable ready_or_closed_;

  // Only the draining thread uses these.
  std::shared_ptr<std::string> current_block_;
  TimeSorter<QueuedRecord> sorter_;
  uint64_t loss_from_ = kNoLoss;  // The earliest start of the losses of switches in this pass.
  uint64_t loss_until_ = 0;       // The latest end of any.
  bool is_loss_open_ = false;     // A kRecordSwitchLossBegins is stored, and its end is not.
};

}  // namespace xprof
