// Gathers records into chunks, and numbers the chunks and their epochs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "target/format/records.h"

namespace xprof {

// Where sealed chunks go. The recorder calls it under its lock.
class ChunkOutput {
 public:
  virtual ~ChunkOutput() = default;
  // Must not wait.
  virtual void Put(std::string chunk) = 0;
  // How much of what was put has not been sent yet.
  virtual size_t BacklogBytes() const = 0;
};

// Epochs count from one, so this stands for "in no epoch yet".
constexpr uint32_t kNoEpoch = 0;

// For one thread at a time.
class StreamWriter {
 public:
  explicit StreamWriter(ChunkOutput& output) : output_(output) {}

  template <typename Record>
  void Write(const Record& record) {
    AppendRecord(payload_, record);
    if (payload_.size() >= kChunkBytes) Flush();
  }

  // For a sample, a slice or a counter, whose time is stored as a step from the one before.
  template <typename Record>
  void WriteAt(uint64_t time_ns, Record record) {
    record.time_step_ns = static_cast<int64_t>(time_ns - previous_time_ns_);
    previous_time_ns_ = time_ns;
    Write(record);
  }

  // For a definition that each epoch needs once. `written_epoch` remembers the last epoch that got it.
  template <typename Record>
  void WriteOncePerEpoch(const Record& record, uint32_t& written_epoch) {
    if (written_epoch == epoch_) return;
    written_epoch = epoch_;
    Write(record);
  }

  void WriteEncoded(const std::string& records) { payload_ += records; }
  // Seals the chunk, unless it is empty.
  void Flush();

  void StartEpoch();
  uint32_t epoch() const { return epoch_; }
  // Of the epoch's sealed chunks.
  uint64_t epoch_bytes() const { return epoch_bytes_; }

 private:
  static constexpr size_t kChunkBytes = size_t{64} << 10;

  ChunkOutput& output_;
  std::string payload_;
  uint32_t sequence_ = 0;
  uint32_t epoch_ = kNoEpoch + 1;
  uint64_t epoch_bytes_ = 0;
  uint64_t previous_time_ns_ = 0;
};

}  // namespace xprof
