// Any bytes as a perf recording.
#include "host/base/error.h"
#include "host/import/perf_sample.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace xprof;
  const MemorySource bytes(std::string(data, data + size));
  try {
    const PerfFile file(bytes);
    file.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
      RecordedSample sample;
      uint64_t word = 0;
      TimeOfRecord(file, header, body);
      if (header.type == perf::kRecordSample && ParseRecordedSample(file, header, body, sample) &&
          sample.raw.memory != nullptr) {
        sample.memory.Read(sample.registers.values[7] + sample.raw.weight % 128, word);
      }
    });
  } catch (const Error&) {  // A refusal is fine.
  }
  return 0;
}
