#include "drivers/perf/record_queue.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

size_t HeldBytesOf(const QueuedRecord& record) { return sizeof record + record.body.remaining(); }

}  // namespace

bool RecordQueue::Add(const perf::RecordHeader& header, ByteReader body) {
  QueuedRecord record;
  record.header = header;
  record.time = RecordTime(header, body);
  if (header.type == perf::kRecordSample) return AddSample(std::move(record), body);

  const size_t held_bytes = held_bytes_;
  if (header.type == perf::kRecordSwitch && held_bytes >= capacity_bytes_) {
    ++dropped_samples_;
    AddSwitchLoss(record.time, record.time);
    return false;
  }
  if (held_bytes >= 2 * capacity_bytes_) {
    ++dropped_task_records_;
    return false;
  }
  Store(std::move(record), body);
  return true;
}

bool RecordQueue::AddSample(QueuedRecord record, ByteReader body) {
  // It holds the innermost few frames, so that such a sample still counts for the right function and caller.
  constexpr size_t kCutStackBytes = 1024;

  const size_t held_bytes = held_bytes_;
  if (held_bytes >= capacity_bytes_) {
    ++dropped_samples_;
    return false;
  }

  const bool is_under_pressure = held_bytes >= capacity_bytes_ / 3 * 2;
  const TrimmedSample trimmed = parser_.Trim(body, is_under_pressure ? kCutStackBytes : SIZE_MAX);
  record.was_cut = trimmed.was_cut;
  Store(std::move(record), trimmed.body);
  return true;
}

void RecordQueue::AddResumed(uint32_t pid, uint64_t time) {
  StoreOwn(kRecordResumed, time, ByteReader(&pid, sizeof pid));
}

void RecordQueue::AddSwitchLoss(uint64_t from, uint64_t until) {
  loss_from_ = std::min(loss_from_, from);
  loss_until_ = std::max(loss_until_, until);
}

void RecordQueue::Store(QueuedRecord record, ByteReader body) {
  const bool has_room = current_block_ && current_block_->size() + body.remaining() <= BlockPool::kBlockBytes;
  if (!has_room) current_block_ = blocks_.Take();

  record.block = current_block_;
  record.body = ByteReader(current_block_->data() + current_block_->size(), body.remaining());
  // Counted before the copy, since an atomic addition after it would wait until all its bytes are written.
  held_bytes_ += HeldBytesOf(record);
  current_block_->append(body.position(), body.remaining());

  const uint64_t time = record.time;
  sorter_.Add(time, std::move(record));
}

void RecordQueue::StoreOwn(OwnRecordType type, uint64_t time, ByteReader body) {
  QueuedRecord record;
  record.header.type = type;
  record.time = time;
  Store(std::move(record), body);
}

// A loss stays open for as long as the queue is full, so that its own records cannot fill the queue further.
void RecordQueue::MarkSwitchLoss() {
  const ByteReader no_body("", 0);
  if (!is_loss_open_ && loss_from_ != kNoLoss) {
    StoreOwn(kRecordSwitchLossBegins, loss_from_, no_body);
    is_loss_open_ = true;
  }
  loss_from_ = kNoLoss;

  if (is_loss_open_ && held_bytes_ < capacity_bytes_) {
    StoreOwn(kRecordSwitchLossEnds, loss_until_, no_body);
    is_loss_open_ = false;
  }
}

void RecordQueue::EndPass() {
  MarkSwitchLoss();

  const std::lock_guard<std::mutex> lock(mutex_);
  sorter_.EndPass([this](QueuedRecord& record) { ready_.push_back(std::move(record)); });
  if (!ready_.empty()) ready_or_closed_.notify_one();
}

void RecordQueue::Close() {
  // The sorter holds each record back for one pass.
  EndPass();
  EndPass();
  current_block_.reset();

  const std::lock_guard<std::mutex> lock(mutex_);
  is_closed_ = true;
  ready_or_closed_.notify_one();
}

bool RecordQueue::Deliver(const std::function<void(const QueuedRecord&)>& deliver) {
  std::vector<QueuedRecord> batch;
  {
    std::unique_lock<std::mutex> lock(mutex_);
    ready_or_closed_.wait(lock, [this] { return !ready_.empty() || is_closed_; });
    batch.swap(ready_);
  }

  // Room is given back record by record, since a batch may take long.
  for (QueuedRecord& record : batch) {
    deliver(record);
    held_bytes_ -= HeldBytesOf(record);
    record.block.reset();
  }
  return !batch.empty();
}

}  // namespace xprof
