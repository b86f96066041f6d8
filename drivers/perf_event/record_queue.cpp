#include "drivers/perf_event/record_queue.h"

#include <utility>

namespace xprof {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kCutStackBytes = 1024;

}  // namespace

void RecordQueue::Add(const perf::RecordHeader& header, ByteReader body) {
  QueuedRecord record;
  record.header = header;
  const uint64_t time = RecordTime(header, body);
  if (header.type == perf::kRecordSample) {
    const size_t held = held_bytes_;
    if (held >= capacity_bytes_) {
      ++dropped_;
      return;
    }
    body = parser_.Trim(body, held >= capacity_bytes_ / 3 * 2 ? kCutStackBytes : SIZE_MAX, record.was_cut);
  }
  if (!block_ || block_->size() + body.remaining() > kBlockBytes) block_ = NewBlock();
  record.body = ByteReader(block_->data() + block_->size(), body.remaining());
  record.block = block_;
  block_->append(body.position(), body.remaining());
  held_bytes_ += body.remaining() + sizeof record;
  sorter_.Add(time, std::move(record));
}

void RecordQueue::EndPass() {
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
