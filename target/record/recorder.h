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
#include "target/record/image_table.h"
#include "target/record/pauses.h"
#include "target/record/process_code.h"
#include "target/record/sample_sink.h"
#include "target/record/stack_interner.h"
#include "target/record/task_table.h"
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

// A stack and labels that many traced events share.
struct TracedSite {
  std::vector<Frame> frames;  // Innermost first.
  StackEnd end = StackEnd::kComplete;
  LabelsRecord labels;
  uint32_t stack = 0;
  uint32_t epoch = 0;  // In which `stack` holds.
  bool heeds_pauses = true;
};

class Recorder final : public SampleSink {
 public:
  Recorder(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output,
           const RecorderLimits& limits = {});

  void Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics, const ClockRecord& start,
             const std::string& preamble = {});
  // Makes the stream so far a usable result, and sends it.
  void Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals);
  void End();
  void SetPaused(uint64_t time_ns, bool is_paused);
  // Of the samples that were dropped for being in a pause.
  uint64_t PausedWeight(uint32_t metric);

  // Null for the kernel, and for an image that could not be opened.
  std::shared_ptr<const ByteSource> ImageBytes(uint32_t id);
  // A binary that has been sampled is kept until one of these.
  void OnImageSent(uint32_t id);
  void OnImageDeclined(uint32_t id);

  // For tracers, whose news comes apart from the driver's.
  void AddMetric(const MetricRecord& metric);
  // For a record that refers to no id.
  template <typename Record>
  void Add(const Record& record) {
    const Lock lock(mutex_);
    writer_.Write(record);
  }
  std::vector<JitHint> TakeJitHints();
  void AddUnwindTables(const std::vector<Label>& tables);
  // The object's code is there from `time_ns` on, which is later than every such time before.
  void AddGeneratedObject(uint64_t time_ns, uint32_t pid, std::shared_ptr<const ByteSource> object);
  AddressSpace SpaceOf(TaskId task, const std::vector<Mapping>& mappings);
  // The first instruction of the function at `address`, if a breakpoint there would count its calls.
  bool FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry, Frame& frame);
  // Whether the code at the address has no caller, as in _start.
  bool IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address);
  // The frame for an offset in a mapping.
  Frame FrameIn(TaskId task, const Mapping& mapping, uint64_t offset);
  Frame NamedFrame(const std::string& module, const std::string& function);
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
