#include "target/record/recorder.h"

#include "target/base/posix.h"
#include "target/unwind/function_entry.h"

namespace xprof {
namespace {

// Stops at the first address outside code, which is where a frame-pointer chain has gone astray.
void AppendChain(const std::vector<uint64_t>& chain, ProcessCode& code, std::vector<Frame>& frames) {
  for (size_t i = 0; i < chain.size(); ++i) {
    CodeRegion region;
    if (!code.Locate(chain[i] - (i > 0 ? 1 : 0), region)) {
      if (i == 0) frames.push_back({chain[i], kUnmappedImage, false});
      return;
    }
    frames.push_back({region.OffsetOf(chain[i]), region.image, i > 0});
  }
}

}  // namespace

Recorder::Recorder(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output,
                   const RecorderLimits& limits)
    : target_(target),
      limits_(limits),
      output_(output),
      files_(files),
      writer_(output),
      images_(target.architecture, files, writer_, limits.idle_images),
      tasks_(writer_),
      stacks_(writer_, [this](uint32_t image) { images_.Announce(image); }) {}

void Recorder::Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics,
                     const ClockRecord& start, const std::string& preamble) {
  const Lock lock(mutex_);
  stream_ = stream;
  metrics_.insert(metrics_.begin(), metrics.begin(), metrics.end());
  for (const MetricRecord& metric : metrics) metric_ids_.SkipPast(metric.id);
  start_ = start;
  WriteDeclarations();
  writer_.WriteEncoded(preamble);
  writer_.Flush();
}

void Recorder::Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals) {
  const Lock lock(mutex_);
  SweepImages();
  for (const TotalRecord& total : totals) writer_.Write(total);
  for (size_t kind = 0; kind < losses_.size(); ++kind) {
    if (losses_[kind] > 0) writer_.Write(LossRecord{static_cast<LossKind>(kind), losses_[kind]});
  }
  writer_.Write(now);
  writer_.Flush();
}

void Recorder::SetPaused(uint64_t time_ns, bool is_paused) {
  const Lock lock(mutex_);
  if (!pauses_.Set(time_ns, is_paused)) return;
  writer_.Write(PauseRecord{time_ns, is_paused});
  writer_.Flush();
}

uint64_t Recorder::PausedWeight(uint32_t metric) {
  const Lock lock(mutex_);
  return paused_weights_[metric];
}

void Recorder::End() {
  const Lock lock(mutex_);
  for (const NoteRecord& note : images_.NotesOnLosses(sample_count_)) writer_.Write(note);
  WriteDeclarations();  // Once more, in case the first chunk gets damaged.

  writer_.Write(EndRecord{});
  writer_.Flush();
}

std::shared_ptr<const ByteSource> Recorder::ImageBytes(uint32_t id) {
  const Lock lock(mutex_);
  const Image* image = images_.Find(id);
  return image != nullptr ? image->source.bytes : nullptr;
}

void Recorder::OnImageSent(uint32_t id) {
  const Lock lock(mutex_);
  images_.OnSent(id);
}

void Recorder::OnImageDeclined(uint32_t id) {
  const Lock lock(mutex_);
  images_.OnDeclined(id);
}

void Recorder::OnFork(uint64_t time_ns, TaskId parent, TaskId child) {
  const Lock lock(mutex_);
  MapGeneratedCode(time_ns);
  tasks_.Fork(time_ns, parent, child);
}

void Recorder::OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) {
  const Lock lock(mutex_);
  MapGeneratedCode(time_ns);
  tasks_.Exec(time_ns, pid, name, !is_certain);
}

void Recorder::OnRename(uint64_t time_ns, TaskId task, const std::string& name) {
  const Lock lock(mutex_);
  tasks_.Rename(time_ns, task, name);
}

void Recorder::OnExit(uint64_t time_ns, TaskId task) {
  // A small job is swept at each exit, so that its disk is free at once. A large one pays no more per exit.
  constexpr size_t kSweptPerExit = 256;
  const Lock lock(mutex_);
  tasks_.Exit(time_ns, task);
  if (++exits_since_sweep_ * kSweptPerExit >= tasks_.thread_count() + images_.swept_count()) SweepImages();
}

void Recorder::OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  const Lock lock(mutex_);
  CodeOf(time_ns, task).Map(mapping);
}

void Recorder::OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) {
  const Lock lock(mutex_);
  CodeOf(time_ns, task).ReplaceMappings(mappings);
}

StackEnd Recorder::OnSample(const RawSample& sample) {
  const Lock lock(mutex_);
  const uint64_t start_ns = sample.time_ns - (sample.is_wait ? sample.weight : 0);
  const uint64_t paused = sample.is_wait              ? pauses_.Overlap(start_ns, sample.time_ns)
                          : pauses_.Contain(start_ns) ? sample.weight
                                                      : 0;
  if (paused != 0) paused_weights_[sample.metric] += sample.keep != RawSample::Keep::kIfDeep ? paused : 0;
  if (paused != 0 && paused == sample.weight) return StackEnd::kComplete;
  const size_t backlog = output_.BacklogBytes();
  if (!MakeRoomForSample(backlog)) return StackEnd::kCutByPressure;
  MapGeneratedCode(sample.time_ns);
  const Thread& thread = tasks_.Get(sample.time_ns, sample.task);
  LearnRank(*thread.process);
  ProcessCode code(*thread.process, {sample.time_ns, sample.task, files_, images_});
  StackEnd end = CollectFrames(sample, *thread.process, code);
  if (StopsInUnreadableFile(end)) end = StackEnd::kUnreadableCode;
  if (sample.keep != RawSample::Keep::kAlways && sample.IsDeep() != (sample.keep == RawSample::Keep::kIfDeep))
    return StackEnd::kComplete;
  if (backlog >= limits_.cut_backlog_bytes && frames_.size() > 1) {
    frames_.resize(1);
    end = StackEnd::kCutByPressure;
  }
  const uint32_t stack = stacks_.Intern(IsIncomplete(end) ? kSkippedStack : kRootStack, frames_);
  SampleRecord record{0, stack, thread.record.id, sample.cpu, sample.metric, sample.weight - paused, end};
  if (sample.is_wait && sample.count_metric == 0) {
    writer_.WriteSample(start_ns,
                        SliceRecord{0, stack, record.weight, record.thread, sample.cpu, sample.metric, end});
    CountForLosses(end);
    return end;
  }
  // Finer times would be most of a stream's size.
  writer_.WriteSample(sample.is_wait ? start_ns : (start_ns + kMicrosecond - 1) / kMicrosecond * kMicrosecond,
                      record);
  CountForLosses(end);
  if (images_.TakeUrgency()) writer_.Flush();
  if (sample.count_metric == 0) return end;
  record.metric = sample.count_metric;
  record.weight = 1;
  writer_.WriteSample(start_ns, record);
  return end;
}

void Recorder::OnLoss(LossKind kind, uint64_t count) {
  const Lock lock(mutex_);
  losses_[static_cast<size_t>(kind)] += count;
}

void Recorder::OnGap(const GapRecord& gap) {
  const Lock lock(mutex_);
  if (gaps_.size() >= kMaxGapsInStream) return;
  const bool is_new = gaps_.emplace(gap.cause, gap.program).second;
  if (is_new) writer_.Write(gap);
}

void Recorder::OnNote(Severity severity, const std::string& text) { OnTopicalNote({severity, text}); }

void Recorder::OnTopicalNote(const NoteRecord& note) {
  const Lock lock(mutex_);
  if (notes_.insert(note.text).second) writer_.Write(note);
}

void Recorder::AddMetric(const MetricRecord& metric) {
  const Lock lock(mutex_);
  metrics_.push_back(metric);
  writer_.Write(metric);
}

uint32_t Recorder::AddMetric(MetricRole role) {
  const Lock lock(mutex_);
  for (const MetricRecord& metric : metrics_) {
    if (metric.role == role) return metric.id;
  }
  metrics_.push_back(MakeMetric(role, metric_ids_.Next()));
  writer_.Write(metrics_.back());
  return metrics_.back().id;
}

uint32_t Recorder::AddTrack(TrackRecord track) {
  const Lock lock(mutex_);
  track.id = static_cast<uint32_t>(tracks_.size() + 1);
  tracks_.push_back(track);
  writer_.Write(track);
  return track.id;
}

void Recorder::AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) {
  const Lock lock(mutex_);
  if ((site.heeds_pauses && pauses_.Contain(start_ns)) || !MakeRoomForSample(output_.BacklogBytes())) return;
  if (std::exchange(site.epoch, writer_.epoch()) != writer_.epoch()) {
    site.stack = stacks_.Intern(IsIncomplete(site.end) ? kSkippedStack : kRootStack, site.frames);
    if (site.labels.id != 0) writer_.Write(site.labels);
  }
  slice.stack = site.stack;
  slice.thread = tasks_.Get(start_ns, task).record.id;
  slice.end = site.end;
  slice.labels = site.labels.id;
  writer_.WriteSample(start_ns, slice);
}

void Recorder::AddCounter(uint64_t time_ns, CounterRecord counter) {
  const Lock lock(mutex_);
  writer_.WriteSample(time_ns, counter);
}

std::vector<JitHint> Recorder::TakeJitHints() {
  const Lock lock(mutex_);
  return images_.TakeJitHints();
}

void Recorder::AddUnwindTables(const std::vector<Label>& tables) {
  const Lock lock(mutex_);
  images_.AddUnwindTables(tables);
}

void Recorder::AddGeneratedObject(uint64_t time_ns, uint32_t pid, std::shared_ptr<const ByteSource> object) {
  const Lock lock(mutex_);
  const ElfLayout layout = ReadElfLayout(*object);
  const uint32_t image = images_.Intern(ImageKind::kJit, "[Dynamic code]", std::move(object), time_ns);
  for (const Elf64_Phdr& code : layout.segments) {
    generated_.push_back({time_ns, pid, {code.p_vaddr, code.p_vaddr + code.p_filesz, code.p_offset, image}});
  }
}

AddressSpace Recorder::SpaceOf(TaskId task, const std::vector<Mapping>& mappings) {
  const Lock lock(mutex_);
  AddressSpace space;
  for (const Mapping& mapping : mappings) space.Map(images_.RegionFor(0, task, mapping));
  if (const Process* process = tasks_.FindProcess(task.pid)) {
    process->recognized.ForEachRegion([&](const CodeRegion& region) {
      if (images_.Find(region.image) != nullptr) space.Map(region);
    });
  }
  for (const CodeRegion& region : space.mappings()) images_.KeepRecord(region.image);
  return space;
}

bool Recorder::FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry,
                         Frame& frame) {
  const Lock lock(mutex_);
  CodeRegion region;
  uint64_t offset = 0;
  if (!CodeOf(time_ns, task).Find(address, region) || region.module == nullptr ||
      !FindCountableEntry(target_.architecture, *region.module, region.OffsetOf(address), offset)) {
    return false;
  }
  entry = {address - (region.OffsetOf(address) - offset), images_.Find(region.image)->record.path, offset};
  frame = {offset, region.image, false};
  images_.KeepRecord(region.image);
  return true;
}

bool Recorder::IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address) {
  const Lock lock(mutex_);
  CodeRegion region;
  if (!CodeOf(time_ns, task).Find(address, region) || region.module == nullptr) return false;
  return region.module->RuleAt(region.OffsetOf(address)).kind == CompactRule::Kind::kOutermost;
}

Frame Recorder::FrameIn(TaskId task, const Mapping& mapping, uint64_t offset) {
  const Lock lock(mutex_);
  const uint32_t image = images_.RegionFor(0, task, mapping).image;
  images_.KeepRecord(image);
  return {offset, image, false};
}

Frame Recorder::NamedFrame(const std::string& module, const std::string& function) {
  const Lock lock(mutex_);
  return {0, images_.InternNamed(module, function), false};
}

void Recorder::AddTraced(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample) {
  const Lock lock(mutex_);
  if ((site.heeds_pauses && pauses_.Contain(time_ns)) || !MakeRoomForSample(output_.BacklogBytes())) return;
  if (std::exchange(site.epoch, writer_.epoch()) != writer_.epoch()) {
    site.stack = stacks_.Intern(IsIncomplete(site.end) ? kSkippedStack : kRootStack, site.frames);
    if (site.labels.id != 0) writer_.Write(site.labels);
  }
  sample.stack = site.stack;
  sample.thread = tasks_.Get(time_ns, task).record.id;
  sample.end = site.end;
  sample.labels = site.labels.id;
  writer_.WriteSample(time_ns, sample);
}

bool Recorder::MakeRoomForSample(size_t backlog) {
  if (backlog >= limits_.drop_backlog_bytes) {
    ++losses_[static_cast<size_t>(LossKind::kLinkSlow)];
    return false;
  }
  if (stacks_.size() >= limits_.epoch_entries || writer_.epoch_bytes() >= limits_.epoch_bytes) {
    writer_.StartEpoch();
    stacks_.Clear();
    WriteDeclarations();
  }
  return true;
}

// An exec's record, and even its first samples, come before the new environment is in place. So it looks
// several times.
void Recorder::LearnRank(Process& process) {
  const uint64_t count = ++process.sample_count;
  if (count != 1 && count != 16 && count != 256) return;
  const Rank rank = files_.RankOf(process.record.pid);
  if (rank.number < 0 || rank.number == process.record.rank) return;
  process.record.rank = rank.number;
  process.record.rank_count = rank.count;
  writer_.Write(process.record);
}

void Recorder::MapGeneratedCode(uint64_t until_ns) {
  for (; !generated_.empty() && generated_.front().time_ns <= until_ns; generated_.pop_front()) {
    const GeneratedCode& code = generated_.front();
    tasks_.Get(code.time_ns, {code.pid, code.pid}).process->space.MapGenerated(code.region);
  }
}

ProcessCode Recorder::CodeOf(uint64_t time_ns, TaskId task) {
  return {*tasks_.Get(time_ns, task).process, {time_ns, task, files_, images_}};
}

StackEnd Recorder::CollectFrames(const RawSample& sample, Process& process, ProcessCode& code) {
  frames_.clear();
  if (sample.stand_in != nullptr) {
    frames_.push_back({0, images_.InternNamed("[Unknown]", sample.stand_in), false});
    return StackEnd::kNotCollected;
  }
  for (const uint64_t address : sample.kernel_chain)
    frames_.push_back({address, kKernelImage, !frames_.empty()});
  if (sample.registers == nullptr) {
    AppendChain(sample.user_chain, code, frames_);
    if (frames_.empty()) frames_.push_back({0, kUnmappedImage, false});
    return sample.chain_end;
  }
  // Inside exec and exit the registers describe a program that is gone. The next one may have its address.
  if (!sample.memory->empty()) process.may_be_in_exec = false;
  CodeRegion region;
  const bool program_is_gone =
      process.may_be_in_exec || (sample.memory->empty() && !code.Locate(sample.registers->pc, region));
  if (!frames_.empty() && program_is_gone) return StackEnd::kKernelOnly;

  const StackEnd end = Unwind(target_, *sample.registers, *sample.memory, code, frames_);
  if (end != StackEnd::kCopyExhausted) return end;
  return sample.memory_was_cut ? StackEnd::kCutByPressure : sample.is_capped ? StackEnd::kCapped : end;
}

bool Recorder::StopsInUnreadableFile(StackEnd end) const {
  if (frames_.empty() || (end != StackEnd::kNoUnwindInfo && end != StackEnd::kBadFrame)) return false;
  const FileLoss loss = images_.Find(frames_.back().image)->source.loss;
  return loss != FileLoss::kNone && loss != FileLoss::kNotElf;
}

// A sample counts for the file that cut its stack, or else for the one that is to name it.
void Recorder::CountForLosses(StackEnd end) {
  ++sample_count_;
  if (frames_.empty()) return;
  const Frame& frame = end == StackEnd::kUnreadableCode ? frames_.back() : frames_.front();
  images_.CountSample(frame.image);
}

void Recorder::SweepImages() {
  exits_since_sweep_ = 0;
  images_.Sweep([this](const ImageTable::Marker& mark) {
    for (const Process* process : tasks_.RunningProcesses()) {
      for (const CodeRegion& region : process->space.mappings()) mark(region.image);
      process->recognized.ForEachRegion([&](const CodeRegion& region) { mark(region.image); });
    }
  });
}

void Recorder::WriteDeclarations() {
  writer_.Write(stream_);
  writer_.Write(start_);
  for (const MetricRecord& metric : metrics_) writer_.Write(metric);
  for (const TrackRecord& track : tracks_) writer_.Write(track);
}

}  // namespace xprof
