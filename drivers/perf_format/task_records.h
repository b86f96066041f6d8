// Parses the records in which the kernel tells of tasks and their code: fork, exit, comm and mmap.
#pragma once

#include <cstdint>
#include <string>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/record/task_sink.h"

namespace xprof {

inline bool IsMappingRecord(const perf::RecordHeader& header) {
  return header.type == perf::kRecordMmap || header.type == perf::kRecordMmap2;
}

// False if the record is no mapping, or is cut short.
bool ParseMapping(const perf::RecordHeader& header, ByteReader body, TaskId& task, Mapping& mapping);
// The bytes of the mapped file's build id. Empty unless the record has one, which perf can ask for.
std::string BuildIdOfMapping(const perf::RecordHeader& header, ByteReader body);

// The task that a comm, fork or exit record is about.
TaskId SubjectOf(const perf::RecordHeader& header, ByteReader body);

// Passes a fork, exit, comm or mmap record on, and ignores any other. Kernels before 3.16 do not mark the
// comm record of an exec, so there any new name of a main thread may be one.
void DeliverTaskRecord(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns,
                       bool execs_are_marked, TaskSink& sink);

}  // namespace xprof
