// The recorder's side of what tracers, the call counter and the readers of JIT files report.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "target/record/jit_sink.h"
#include "target/record/recorder_context.h"
#include "target/record/trace_sink.h"

namespace xprof {

class TracerInput final : public TraceSink, public JitSink {
 public:
  explicit TracerInput(RecorderContext& context) : context_(context) {}

  uint32_t AddMetric(MetricRole role) override;
  uint32_t AddStallReason(const std::string& reason) override;
  uint32_t AddTrack(TrackRecord track) override;
  Frame NamedFrame(const std::string& module, const std::string& function) override;
  uint32_t AddDeviceModule(uint64_t time_ns, std::string elf) override;
  AddressSpace SpaceOf(TaskId task, const std::vector<Mapping>& mappings) override;

  void AddSample(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample) override;
  void AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) override;
  void AddCounter(uint64_t time_ns, CounterRecord counter) override;
  void AddSource(const SourceRecord& source) override;
  void AddTrialBuild(const TrialBuildRecord& trial) override;
  void AddThreadName(const ThreadNameRecord& name) override;
  void OnTopicalNote(const NoteRecord& note) override;

  std::vector<JitHint> TakeJitHints() override;
  void AddGeneratedFunction(const GeneratedFunctionRecord& function) override;
  void AddGeneratedObject(uint64_t time_ns, uint32_t pid, std::shared_ptr<const ByteSource> object) override;

 private:
  template <typename Record>
  void AddAtSite(uint64_t time_ns, TaskId task, TracedSite& site, Record& record);

  RecorderContext& context_;
};

}  // namespace xprof
