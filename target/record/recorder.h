// Turns what drivers report into a stream: follows tasks and mappings, unwinds, interns and writes.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "target/link/messages.h"
#include "target/record/code_lookup.h"
#include "target/record/image_table.h"
#include "target/record/pause_sink.h"
#include "target/record/pauses.h"
#include "target/record/process_code.h"
#include "target/record/sample_sink.h"
#include "target/record/stack_interner.h"
#include "target/record/task_table.h"
#include "target/record/trace_sink.h"
#include "target/unwind/unwinder.h"

namespace xprof {

struct RecorderLimits {
  // An epoch's size bounds the intern tables, and how far a damaged chunk reaches.
  size_t epoch_entries = 340000;
  uint64_t epoch_bytes = uint64_t{4} << 20;
  // When the link is this far behind, stacks are cut, and then samples dropped.
  size_t cut_backlog_bytes = size_t{8} << 20;
  size_t drop_backlog_bytes = size_t{16} << 20;
  IdleImageLimits idle_images;
};

class Recorder final : public SampleSink,
                       public TraceSink,
                       public JitSink,
                       public CodeLookup,
                       public ImagePulls,
                       public PauseSink {
 public:
  Recorder(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output,
           const RecorderLimits& limits = {});

  SampleSink& samples() { return *this; }
  TraceSink& traces() { return *this; }
  JitSink& jit() { return *this; }
  CodeLookup& code() { return *this; }
  ImagePulls& image_pulls() { return *this; }
  PauseSink& pauses() { return *this; }
  MetricIds& metric_ids() { return metric_ids_; }
  void AddExit(const ExitRecord& exit) { Add(exit); }

  uint32_t NewMetricId() override { return metric_ids_.Next(); }
  void Pause(uint64_t time_ns) override { SetPaused(time_ns, true); }
  void Resume(uint64_t time_ns) override { SetPaused(time_ns, false); }
  uint32_t AddMetric(MetricRole role) override;
  uint32_t AddTrack(TrackRecord track) override;
  void AddSample(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample) override {
    AddTraced(time_ns, task, site, sample);
  }
  void AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) override;
  void AddCounter(uint64_t time_ns, CounterRecord counter) override;
  void AddSource(const SourceRecord& source) override { Add(source); }
  void AddThreadName(const ThreadNameRecord& name) override { Add(name); }
  void AddGeneratedFunction(const GeneratedFunctionRecord& function) override { Add(function); }

  void Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics, const ClockRecord& start,
             const std::string& preamble = {});
  // Makes the stream so far a usable result, and sends it.
  void Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals);
  void End();
  void SetPaused(uint64_t time_ns, bool is_paused);
  // Of the samples that were dropped for being in a pause.
  uint64_t PausedWeight(uint32_t metric) override;

  // Null for the kernel, and for an image that could not be opened.
  std::shared_ptr<const ByteSource> ImageBytes(uint32_t id) override;
  // A binary that has been sampled is kept until one of these.
  void OnImageSent(uint32_t id) override;
  void OnImageDeclined(uint32_t id) override;

  // For tracers, whose news comes apart from the driver's.
  void AddMetric(const MetricRecord& metric);
  // For a record that refers to no id.
  template <typename Record>
  void Add(const Record& record) {
    const Lock lock(mutex_);
    writer_.Write(record);
  }
  std::vector<JitHint> TakeJitHints() override;
  void AddUnwindTables(const std::vector<Label>& tables);
  // The object's code is there from `time_ns` on, which is later than every such time before.
  void AddGeneratedObject(uint64_t time_ns, uint32_t pid, std::shared_ptr<const ByteSource> object) override;
  AddressSpace SpaceOf(TaskId task, const std::vector<Mapping>& mappings) override;
  // The first instruction of the function at `address`, if a breakpoint there would count its calls.
  bool FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry,
                 Frame& frame) override;
  // Whether the code at the address has no caller, as in _start.
  bool IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address) override;
  // The frame for an offset in a mapping.
  Frame FrameIn(TaskId task, const Mapping& mapping, uint64_t offset) override;
  Frame NamedFrame(const std::string& module, const std::string& function) override;
  // The sample's metric, weight and delay are the caller's to set.
  void AddTraced(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample);

  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override;
  void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) override;
  void OnRename(uint64_t time_ns, TaskId task, const std::string& name) override;
  void OnExit(uint64_t time_ns, TaskId task) override;
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) override;
  StackEnd OnSample(const RawSample& sample) override;
  void OnLoss(LossKind kind, uint64_t count) override;
  void OnGap(const GapRecord& gap) override;
  void OnNote(Severity severity, const std::string& text) override;
  void OnTopicalNote(const NoteRecord& note) override;

 private:
  using Lock = std::lock_guard<std::mutex>;

  struct GeneratedCode {
    uint64_t time_ns;
    uint32_t pid;
    CodeRegion region;
  };

  // False when the link is so far behind that the sample must be dropped.
  bool MakeRoomForSample(size_t backlog);
  void LearnRank(Process& process);
  void MapGeneratedCode(uint64_t until_ns);
  ProcessCode CodeOf(uint64_t time_ns, TaskId task);
  StackEnd CollectFrames(const RawSample& sample, Process& process, ProcessCode& code);
  bool StopsInUnreadableFile(StackEnd end) const;
  void CountForLosses(StackEnd end);
  void SweepImages();
  void WriteDeclarations();

  std::mutex mutex_;
  const UnwindTarget target_;
  const RecorderLimits limits_;
  ChunkOutput& output_;
  ImageFiles& files_;
  StreamWriter writer_;
  ImageTable images_;
  TaskTable tasks_;
  StackInterner stacks_;
  StreamRecord stream_;
  std::vector<MetricRecord> metrics_;
  std::vector<TrackRecord> tracks_;
  MetricIds metric_ids_;
  ClockRecord start_;
  std::array<uint64_t, kLossKindCount> losses_{};
  std::set<std::string> notes_;
  std::set<std::pair<GapCause, std::string>> gaps_;
  Pauses pauses_;
  std::map<uint32_t, uint64_t> paused_weights_;
  std::vector<Frame> frames_;
  uint64_t sample_count_ = 0;
  size_t exits_since_sweep_ = 0;
  std::deque<GeneratedCode> generated_;
};

}  // namespace xprof
