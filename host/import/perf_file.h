// The container of a perf recording, in its file form and its pipe form. The bytes are not trusted.
#pragma once

#include <cstdint>
#include <functional>

#include "drivers/perf_format/perf_abi.h"
#include "host/import/recording_description.h"
#include "target/base/byte_source.h"
#include "target/base/bytes.h"

namespace xprof {

class PerfFile {
 public:
  // The body lasts only for the call.
  using Take = std::function<void(const perf::RecordHeader& header, ByteReader body)>;

  // Throws Error for what is no recording, or none that can be read. `file` must outlive this object.
  explicit PerfFile(const ByteSource& file);

  // It has at least one event.
  const RecordingDescription& description() const { return description_; }
  // Whether the header promises more than the file holds.
  bool is_cut() const { return is_cut_; }

  // In the order of the file, decompressed. False if the data ends early or is damaged.
  bool ReadRecords(const Take& take) const;

 private:
  void ReadFileHeader(ByteReader in);
  void ReadFeatures(uint64_t present_features);

  const ByteSource& file_;
  uint64_t data_start_;
  uint64_t data_end_;
  RecordingDescription description_;
  bool is_cut_ = false;
};

}  // namespace xprof
