// What a perf recording says about its events, its machine and its binaries. The bytes are not trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/format/records.h"

namespace xprof {

struct RecordedEvent {
  perf::Attr attr;
  std::string name;  // Empty in old pipes, and in files that are cut.
};

class RecordingDescription {
 public:
  // These throw Error for a recording that xprof cannot import.
  void AddEvent(ByteReader attr, ByteReader ids);
  void AddFeature(uint64_t feature, ByteReader in);
  // A pipe describes itself in records among the others, which this ignores.
  void AddPipeRecord(const perf::RecordHeader& header, ByteReader body);

  const std::vector<RecordedEvent>& events() const { return events_; }
  // Null for an unknown id.
  const RecordedEvent* EventWithId(uint64_t id) const;

  const StreamRecord& machine() const { return machine_; }
  const std::string& kernel_release() const { return kernel_release_; }
  // In hexadecimal, by path.
  const std::map<std::string, std::string>& build_ids() const { return build_ids_; }

 private:
  void ReadCommand(ByteReader in);
  void ReadEventNames(ByteReader in);
  void ReadBuildIds(ByteReader in);
  void AddBuildId(const perf::RecordHeader& header, ByteReader body);
  void AddEventOfPipe(ByteReader body);
  void UpdateEvent(ByteReader body);

  std::vector<RecordedEvent> events_;
  std::map<uint64_t, size_t> event_index_by_id_;  // An event has an id for each CPU or thread.
  StreamRecord machine_;
  std::string kernel_release_;
  std::map<std::string, std::string> build_ids_;
};

}  // namespace xprof
