// Going away: use sample_fields.h and sampled_registers.h.
#pragma once

#include "drivers/perf_format/sample_fields.h"
#include "drivers/perf_format/sampled_registers.h"
#include "drivers/perf_format/task_records.h"
#include "target/record/sample_sink.h"

namespace xprof {

struct ParsedSample {
  RawSample raw;
  Registers registers;
  StackMemory memory;
};

void ReadSampledRegisters(Architecture architecture, uint64_t mask, ByteReader& in, Registers& registers);
void SplitCallchain(ByteReader chain, RawSample& raw);

}  // namespace xprof
