#include "drivers/perf/mapping_backlog.h"

#include "drivers/perf_format/task_records.h"

namespace xprof {

void MappingBacklog::OnQueued(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns) {
  ++count_;
  TaskId task;
  Mapping mapping;
  if (ParseMapping(header, body, task, mapping)) early_holds_.Hold(time_ns, task, mapping);
}

void MappingBacklog::Deliver(const perf::RecordHeader& header, ByteReader body, uint64_t time_ns,
                             TaskSink& sink) {
  TaskId task;
  Mapping mapping;
  if (ParseMapping(header, body, task, mapping)) {
    const UniqueFd held_file = early_holds_.Take(time_ns, mapping);  // It must stay open during the call.
    sink.OnMapping(time_ns, task, mapping);
  }
  --count_;
}

}  // namespace xprof
