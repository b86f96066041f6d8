#include "drivers/perf/record_queue.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kCutStackBytes = 1024;

}  // namespace

bool RecordQueue::Add(const perf::RecordHeader& header, ByteReader body) {
  QueuedRecord record;
  record.header = header;
  record.time = RecordTime(header, body);
  const size_t held = held_bytes_;
  if (header.type == perf::kRecordSample) {
    if (held >= capacity_bytes_) {
      ++dropped_;
      return false;
    }
    body = parser_.Trim(body, held >= capacity_bytes_ / 3 * 2 ? kCutStackBytes : SIZE_MAX, record.was_cut);
  } else if (header.type == perf::kRecordSwitch && held >= capacity_bytes_) {
    ++dropped_;
    AddSwitchLoss(record.time, record.time);
    return false;
  } else if (held >= 2 * capacity_bytes_) {
    ++dropped_task_records_;
    return false;
  }
  Store(std::move(record), body);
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
  if (!block_ || block_->size() + body.remaining() > kBlockBytes) block_ = NewBlock();
  record.body = ByteReader(block_->data() + block_->size(), body.remaining());
  record.block = block_;
  block_->append(body.position(), body.remaining());
  held_bytes_ += body.remaining() + sizeof record;
  const uint64_t time = record.time;
  sorter_.Add(time, std::move(record));
}

void RecordQueue::StoreOwn(OwnRecordType type, uint64_t time, ByteReader body) {
  QueuedRecord record;
  record.header.type = type;
  record.time = time;
  Store(std::move(record), body);
}

// A loss stays open while the queue is full, so that its marks cannot fill it further.
void RecordQueue::MarkSwitchLoss() {
  const ByteReader nothing("", 0);
  if (!is_in_loss_ && loss_from_ != kNoTime) {
    StoreOwn(kRecordSwitchLossBegins, loss_from_, nothing);
    is_in_loss_ = true;
  }
  loss_from_ = kNoTime;
  if (is_in_loss_ && held_bytes_ < capacity_bytes_) {
    StoreOwn(kRecordSwitchLossEnds, loss_until_, nothing);
    is_in_loss_ = false;
  }
}

void RecordQueue::EndPass() {
  MarkSwitchLoss();
  const std::lock_guard<std::mutex> lock(mutex_);
  sorter_.EndPass([this](QueuedRecord& record) { ready_.push_back(std::move(record)); });
  if (!ready_.empty()) filled_.notify_one();
}

void RecordQueue::Close() {
  EndPass();
  EndPass();
  block_.reset();
  const std::lock_guard<std::mutex> lock(mutex_);
  closed_ = true;
  filled_.notify_one();
}

bool RecordQueue::Deliver(const std::function<void(const QueuedRecord&)>& deliver) {
  std::vector<QueuedRecord> batch;
  {
    std::unique_lock<std::mutex> lock(mutex_);
    filled_.wait(lock, [this] { return !ready_.empty() || closed_; });
    batch.swap(ready_);
  }
  for (QueuedRecord& record : batch) {
    deliver(record);
    held_bytes_ -= record.body.remaining() + sizeof record;
    record.block.reset();
  }
  return !batch.empty();
}

std::shared_ptr<std::string> RecordQueue::NewBlock() {
  std::unique_ptr<std::string> block;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (spare_blocks_.empty()) spare_blocks_.push_back(std::make_unique<std::string>());
    block = std::move(spare_blocks_.back());
    spare_blocks_.pop_back();
  }
  block->clear();
  block->reserve(kBlockBytes);
  return {block.release(), [this](std::string* used) {
            const std::lock_guard<std::mutex> lock(mutex_);
            spare_blocks_.emplace_back(used);
          }};
}

}  // namespace xprof
