#include "drivers/perf_format/task_records.h"

#include <algorithm>

namespace xprof {
namespace {

void DeliverComm(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns, bool execs_are_marked,
                 TaskSink& sink) {
  const auto comm = body.Fixed<perf::CommRecord>();
  const std::string name = body.CString();

  const bool is_marked_as_exec = (header.misc & perf::kMiscCommExec) != 0;
  const bool may_be_exec = execs_are_marked ? is_marked_as_exec : comm.pid == comm.tid;
  if (may_be_exec) {
    sink.OnExec(time_ns, comm.pid, name, /*is_certain=*/execs_are_marked);
  } else {
    sink.OnRename(time_ns, {comm.pid, comm.tid}, name);
  }
}

}  // namespace

bool ParseMapping(const perf::RecordHeader& header, ByteReader body, TaskId& task, Mapping& mapping) {
  if (!IsMappingRecord(header)) return false;

  const auto record = body.Fixed<perf::MmapRecord>();
  task = {record.pid, record.tid};
  mapping.start = record.addr;
  mapping.end = record.addr + record.len;
  mapping.file_offset = record.pgoff;
  // The device is of no use: overlay and btrfs file systems report another one than stat does.
  if (header.type == perf::kRecordMmap2) mapping.inode = body.Fixed<perf::Mmap2Inode>().ino;
  mapping.path = body.CString();
  return body.ok();
}

std::string BuildIdOfMapping(const perf::RecordHeader& header, ByteReader body) {
  if (header.type != perf::kRecordMmap2 || (header.misc & perf::kMiscMmapBuildId) == 0) return {};

  body.Skip(sizeof(perf::MmapRecord));
  const auto file = body.Fixed<perf::Mmap2BuildId>();
  return {file.build_id, std::min<size_t>(file.build_id_size, sizeof file.build_id)};
}

TaskId SubjectOf(const perf::RecordHeader& header, ByteReader body) {
  if (header.type == perf::kRecordComm) {
    const auto comm = body.Fixed<perf::CommRecord>();
    return {comm.pid, comm.tid};
  }
  const auto record = body.Fixed<perf::ForkRecord>();
  return {record.pid, record.tid};
}

void DeliverTaskRecord(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns,
                       bool execs_are_marked, TaskSink& sink) {
  if (header.type == perf::kRecordFork) {
    const auto record = body.Fixed<perf::ForkRecord>();
    sink.OnFork(time_ns, /*parent=*/{record.ppid, record.ptid}, /*child=*/{record.pid, record.tid});
  } else if (header.type == perf::kRecordExit) {
    sink.OnExit(time_ns, SubjectOf(header, body));
  } else if (header.type == perf::kRecordComm) {
    DeliverComm(header, body, time_ns, execs_are_marked, sink);
  } else {
    TaskId task;
    Mapping mapping;
    if (ParseMapping(header, body, task, mapping)) sink.OnMapping(time_ns, task, mapping);
  }
}

}  // namespace xprof
