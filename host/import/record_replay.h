// Plays the records of a perf recording to the recorder, as a driver would.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/import/imported_metrics.h"
#include "host/import/off_cpu.h"
#include "host/import/perf_file.h"
#include "host/import/perf_sample.h"
#include "target/record/code_lookup.h"
#include "target/record/sample_sink.h"

namespace xprof {

// What mapping records tell about the binaries, besides where they are mapped.
class MappingFacts {
 public:
  virtual ~MappingFacts() = default;
  // In hexadecimal.
  virtual void AddBuildId(const std::string& path, const std::string& build_id) = 0;
  // Where the recording's kernel had a symbol.
  virtual void AddKernelSymbol(const std::string& name, uint64_t address) = 0;
};

struct ReplaySummary {
  bool is_whole = false;  // The recording is neither cut nor damaged.
  uint64_t unreadable_samples = 0;
  // On the recording's clock. Both are zero if it has no sample.
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
};

class RecordReplay {
 public:
  RecordReplay(const PerfFile& recording, SampleSink& sink, CodeLookup& code, MappingFacts& facts,
               ImportedMetrics& metrics);

  // Call it once.
  ReplaySummary Run();

 private:
  struct TimedRecord {
    perf::RecordHeader header;
    uint64_t time_ns;
    std::string body;
  };

  bool DeliverInTimeOrder();
  void Deliver(const TimedRecord& record);
  void DeliverMapping(const TimedRecord& record);
  void DeliverTaskChange(const TimedRecord& record);
  void DeliverOffCpuSums(std::vector<OffCpuSums::Sample> sums);
  void DeliverSample(const TimedRecord& record);
  void DeliverGroup(RecordedSample& recorded);
  void DeliverSampleOf(const RecordedEvent* event, StackSample& sample);
  void ReportLostSamples();
  void ExtendRunTo(uint64_t time_ns);

  const PerfFile& recording_;
  SampleSink& sink_;
  CodeLookup& code_;
  MappingFacts& facts_;
  ImportedMetrics& metrics_;
  OffCpuSums off_cpu_sums_;

  // For groups that sample through their leader. By the event's id and, if each thread counts apart, the tid.
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> last_counter_values_;
  uint64_t lost_in_rings_ = 0;  // The sum of PERF_RECORD_LOST.
  uint64_t lost_samples_ = 0;   // The sum of PERF_RECORD_LOST_SAMPLES.
  uint64_t unreadable_samples_ = 0;
  uint64_t first_ns_ = UINT64_MAX;
  uint64_t last_ns_ = 0;
};

}  // namespace xprof
