// Records as the kernel writes them, and a ring to put them in.
#pragma once

#include <sys/mman.h>

#include <cstring>
#include <string>
#include <vector>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_format/perf_records.h"

namespace xprof {

struct RingRecord {
  perf::RecordHeader header;
  std::string body;
};

template <typename Value>
std::string BytesOfValue(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string BytesOfWords(const std::vector<uint64_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)};
}

// Every record but a sample ends with a sample's head, less its address.
inline RingRecord MakeRingRecord(uint32_t type, uint16_t misc, std::string fields, TaskId task,
                                 uint64_t time) {
  const std::string head = BytesOfValue(SampleHead{0, task, time, 0, 0, 0});
  fields += type == perf::kRecordSample ? head : head.substr(sizeof(SampleHead::ip));
  return {{type, misc, static_cast<uint16_t>(sizeof(perf::RecordHeader) + fields.size())}, fields};
}

inline RingRecord SwitchIn(TaskId task, uint64_t time) {
  return MakeRingRecord(perf::kRecordSwitch, 0, "", task, time);
}

inline RingRecord SwitchOut(TaskId task, uint64_t time, uint16_t misc = 0) {
  return MakeRingRecord(perf::kRecordSwitch, perf::kMiscSwitchOut | misc, "", task, time);
}

inline RingRecord LifeRecord(perf::RecordType type, TaskId task, uint64_t time) {
  const uint32_t ids[] = {task.pid, 1, task.tid, 1};
  return MakeRingRecord(type, 0, BytesOfValue(ids) + BytesOfValue(time), task, time);
}

inline RingRecord ExecRecord(uint32_t pid, uint64_t time) {
  const TaskId task{pid, pid};
  return MakeRingRecord(perf::kRecordComm, perf::kMiscCommExec, BytesOfValue(task) + BytesOfValue("program"),
                        task, time);
}

class ScriptedRing {
 public:
  ScriptedRing()
      : mapping_(static_cast<char*>(
            mmap(nullptr, 2 * PageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        ring_(mapping_, PageBytes()) {}

  // False when there is no room, and the kernel would lose the record.
  bool Write(const RingRecord& record) {
    auto* head_and_tail = reinterpret_cast<uint64_t*>(mapping_ + perf::kRingPositionsOffset);
    uint64_t& head = head_and_tail[0];
    if (head - head_and_tail[1] + record.header.size >= PageBytes()) return false;
    for (const char byte : BytesOfValue(record.header) + record.body)
      mapping_[PageBytes() + head++ % PageBytes()] = byte;
    return true;
  }

  PerfRing& ring() { return ring_; }

 private:
  char* mapping_;
  PerfRing ring_;
};

}  // namespace xprof
