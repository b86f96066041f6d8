// The container of a perf recording, in its file and its pipe form, as tools/perf/util/header.c of Linux
// reads it. The bytes are not trusted.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/byte_source.h"
#include "target/base/bytes.h"
#include "target/format/records.h"

namespace xprof {

struct RecordedEvent {
  perf::Attr attr;
  std::string name;
};

class PerfFile {
 public:
  using Take = std::function<void(const perf::RecordHeader&, ByteReader body)>;
  static constexpr uint32_t kFinishedRound = 68;

  // Throws for what is no recording, or none that can be read.
  explicit PerfFile(const ByteSource& file);

  // In the order of the file, decompressed. False if the data ends early or is damaged.
  bool ReadRecords(const Take& take) const;
  // Null for an unknown id.
  const RecordedEvent* EventOf(uint64_t id) const;

  std::vector<RecordedEvent> events;
  StreamRecord machine;
  std::string kernel_release;
  std::map<std::string, std::string> build_ids;  // By path.
  bool is_cut = false;

 private:
  void ReadFileHeader(ByteReader header);
  void ReadPipeHeaders();
  void AddEvent(ByteReader attr, ByteReader ids);
  void ReadFeature(uint64_t feature, ByteReader in);
  void ReadEventNames(ByteReader in);
  void AddBuildId(uint16_t misc, ByteReader body);

  const ByteSource& file_;
  uint64_t data_start_ = 0;
  uint64_t data_end_ = 0;
  std::map<uint64_t, size_t> event_by_id_;
};

std::string HexOf(const std::string& bytes);

}  // namespace xprof
