// Gathers records into chunks.
#pragma once

#include <cstdint>
#include <string>

#include "target/format/records.h"

namespace xprof {

class ChunkOutput {
 public:
  virtual ~ChunkOutput() = default;
  // Must not wait.
  virtual void Put(std::string chunk) = 0;
  virtual size_t BacklogBytes() const = 0;
};

class StreamWriter {
 public:
  explicit StreamWriter(ChunkOutput& output) : output_(output) {}

  template <typename Record>
  void Write(const Record& record) {
    AppendRecord(payload_, record);
    if (payload_.size() >= kChunkBytes) Flush();
  }
  void WriteEncoded(const std::string& records) { payload_ += records; }
  // For a sample, a slice or a counter.
  template <typename Record>
  void WriteSample(uint64_t time_ns, Record record) {
    record.time_step_ns = static_cast<int64_t>(time_ns - previous_time_ns_);
    previous_time_ns_ = time_ns;
    Write(record);
  }
  void Flush();

  void StartEpoch();
  uint32_t epoch() const { return epoch_; }
  uint64_t epoch_bytes() const { return epoch_bytes_; }

 private:
  static constexpr size_t kChunkBytes = size_t{64} << 10;

  ChunkOutput& output_;
  std::string payload_;
  uint32_t sequence_ = 0;
  uint32_t epoch_ = 1;
  uint64_t epoch_bytes_ = 0;
  uint64_t previous_time_ns_ = 0;
};

}  // namespace xprof
