// Records as the kernel writes them, and a ring to put them in.
#pragma once

#include <sys/mman.h>

#include <string>
#include <vector>

#include "drivers/perf_event/perf_ring.h"
#include "drivers/perf_format/sample_parser.h"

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

// A sample is just its address and its SampleId. Any other record has `fields` before its SampleId.
inline RingRecord MakeRingRecord(uint32_t type, uint16_t misc, std::string fields, TaskId task, uint64_t time,
                                 uint64_t event_id = 0) {
  if (type == perf::kRecordSample) fields = BytesOfWords({/*ip=*/0x1234});
  fields += BytesOfValue(SampleId{.task = task, .time = time, .id = event_id});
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

// The sample_type of an event that copies stacks.
constexpr uint64_t kSampleTypeWithStack =
    kCommonSampleFields | perf::kSampleCallchain | perf::kSampleRegsUser | perf::kSampleStackUser;

// A sample of that type from an x86-64 machine. All its registers have the value `pc`.
inline RingRecord SampleWithStack(TaskId task, uint64_t time, uint64_t event_id, uint64_t pc,
                                  uint64_t stack_bytes, uint64_t abi = perf::kRegsAbi64) {
  constexpr size_t kSampledRegisters = 17;
  RingRecord record = MakeRingRecord(perf::kRecordSample, 0, "", task, time, event_id);
  record.body += BytesOfWords({/*nr=*/0, abi}) + BytesOfWords(std::vector(kSampledRegisters, pc));
  record.body += BytesOfValue(stack_bytes) + std::string(stack_bytes, 's') + BytesOfValue(stack_bytes);
  return record;
}

class ScriptedRing {
 public:
  ScriptedRing()
      : mapping_(static_cast<char*>(
            mmap(nullptr, 2 * PageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        ring_(mapping_, PageBytes()) {}

  // False when there is no room, and the kernel would lose the record.
  bool Write(const RingRecord& record) {
    auto& positions = *reinterpret_cast<perf::RingPositions*>(mapping_ + perf::kRingPositionsOffset);
    if (positions.data_head - positions.data_tail + record.header.size >= PageBytes()) return false;
    for (const char byte : BytesOfValue(record.header) + record.body) {
      mapping_[PageBytes() + positions.data_head % PageBytes()] = byte;
      ++positions.data_head;
    }
    return true;
  }

  PerfRing& ring() { return ring_; }

 private:
  char* mapping_;
  PerfRing ring_;
};

}  // namespace xprof
