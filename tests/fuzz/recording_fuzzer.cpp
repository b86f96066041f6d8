// Takes any bytes as a perf recording.
#include <cstddef>
#include <cstdint>
#include <string>

#include "host/base/error.h"
#include "host/import/perf_file.h"
#include "host/import/perf_sample.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

// The sanitizer notices if the window on the stack reaches beyond the record.
void ReadFromStackCopy(const Arch& arch, RecordedSample& recorded) {
  constexpr uint64_t kFarthestBytes = 128;
  const uint64_t sp = recorded.registers.values[arch.roles.sp];
  uint64_t word = 0;
  // The read may fail. What is tested is that it stays within the recording.
  static_cast<void>(recorded.memory.Read(sp + recorded.sample.weight % kFarthestBytes, word));
}

void ReadEveryRecord(const ByteSource& bytes) {
  const PerfFile file(bytes);
  const RecordingDescription& description = file.description();
  file.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
    TimeOfRecord(description, header, body);
    RecordedSample recorded;
    if (header.type != perf::kRecordSample || !ReadRecordedSample(description, header, body, recorded))
      return;
    if (recorded.sample.stack.memory == nullptr) return;
    ReadFromStackCopy(*FindArchByName(description.machine().architecture), recorded);
  });
}

}  // namespace
}  // namespace xprof

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    xprof::ReadEveryRecord(xprof::MemorySource(std::string(data, data + size)));
  } catch (const xprof::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is fine.
  }
  return 0;
}
