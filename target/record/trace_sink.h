// What the recorder offers to sources that bring their own stacks: the tracers and the call counter.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/record/address_space.h"
#include "target/record/note_sink.h"
#include "target/system/mapping.h"
#include "target/system/task_id.h"
#include "target/unwind/code_map.h"

namespace xprof {

// A stack and labels that many traced events share. It belongs to its source, and to one thread at a time.
struct TracedSite {
  std::vector<Frame> frames;  // Innermost first. Their images come from a TraceSink or a CodeLookup.
  StackEnd end = StackEnd::kComplete;
  LabelsRecord labels;
  bool heeds_pauses = true;  // If so, its events are dropped when they start in a pause.

  // The recorder notes here which id the stack has, and in which epoch.
  uint32_t stack = 0;
  uint32_t epoch = 0;
};

// Any thread may call it, and events need not be in time order. An event should come after the driver has
// told of its thread, which is otherwise taken for a new one.
class TraceSink : public NoteSink {
 public:
  // Returns the id of the metric with this role, and declares it if it is new.
  virtual uint32_t AddMetric(MetricRole role) = 0;
  // Declares the metric of a reason for which a GPU stalls, and returns its id. Ask once for each reason.
  virtual uint32_t AddStallReason(const std::string& reason) = 0;
  // Declares a new track and returns its id. The record's own id is ignored.
  virtual uint32_t AddTrack(TrackRecord track) = 0;

  // A frame that has no code, such as an API call or a device's kernel.
  virtual Frame NamedFrame(const std::string& module, const std::string& function) = 0;
  // Keeps the ELF file of a GPU's kernels for the host, and returns the id of its image.
  virtual uint32_t AddDeviceModule(uint64_t time_ns, std::string elf) = 0;
  // For turning the task's addresses into frames, which stay valid for the whole run. It opens the files.
  virtual AddressSpace SpaceOf(TaskId task, const std::vector<Mapping>& mappings) = 0;

  // The recorder fills in the time step and the thread, and takes the stack, its end and the labels from the
  // site. The other fields are the caller's.
  virtual void AddSample(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample) = 0;
  virtual void AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) = 0;
  // The recorder fills in the time step.
  virtual void AddCounter(uint64_t time_ns, CounterRecord counter) = 0;

  virtual void AddSource(const SourceRecord& source) = 0;
  virtual void AddTrialBuild(const TrialBuildRecord& trial) = 0;
  virtual void AddThreadName(const ThreadNameRecord& name) = 0;
  virtual void AddGeneratedFunction(const GeneratedFunctionRecord& function) = 0;
};

}  // namespace xprof
