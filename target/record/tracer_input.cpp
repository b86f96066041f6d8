#include "target/record/tracer_input.h"

#include <utility>

#include "target/elf/elf_layout.h"
#include "target/record/image_reading.h"

namespace xprof {

uint32_t TracerInput::AddMetric(MetricRole role) {
  const LockedState state = context_.state.Lock();
  if (const MetricRecord* known = state->encoder.FindMetric(role)) return known->id;
  const MetricRecord metric = MakeMetric(role, context_.metric_ids.Next());
  state->encoder.DeclareMetric(metric);
  return metric.id;
}

uint32_t TracerInput::AddStallReason(const std::string& reason) {
  const MetricRecord metric = MakeStallReasonMetric(reason, context_.metric_ids.Next());
  context_.state.Lock()->encoder.DeclareMetric(metric);
  return metric.id;
}

uint32_t TracerInput::AddTrack(TrackRecord track) {
  return context_.state.Lock()->encoder.AddTrack(std::move(track));
}

Frame TracerInput::NamedFrame(const std::string& module, const std::string& function) {
  return FrameOfNamedImage(context_.state.Lock()->model.images().AddNamed(module, function));
}

uint32_t TracerInput::AddDeviceModule(uint64_t time_ns, std::string elf) {
  auto module = std::make_shared<MemorySource>(std::move(elf));
  return context_.state.Lock()->model.images().AddDeviceModule(time_ns, std::move(module));
}

AddressSpace TracerInput::SpaceOf(TaskId task, const std::vector<Mapping>& mappings) {
  const std::vector<MappedImage> sources = OpenMappings(context_, kAsOfNow, task, mappings);

  const LockedState state = context_.state.Lock();
  ProcessModel& model = state->model;
  AddressSpace space;
  for (size_t index = 0; index < mappings.size(); ++index) {
    space.Map(model.RegionFor(kAsOfNow, task.pid, mappings[index], sources[index]));
  }
  if (const Process* process = model.tasks().FindProcess(task.pid)) {
    for (const RecognizedRegion& known : process->code->recognized.regions()) {
      if (model.images().Find(known.region.image) != nullptr) space.Map(known.region);
    }
  }

  for (const CodeRegion& region : space.mappings()) model.images().Get(region.image).keeps_record = true;
  return space;
}

template <typename Record>
void TracerInput::AddAtSite(uint64_t time_ns, TaskId task, TracedSite& site, Record& record) {
  LockedState state = context_.state.Lock();
  StreamEncoder& encoder = state->encoder;
  if (site.heeds_pauses && encoder.pauses().Contain(time_ns)) return;
  if (!state->gate.AdmitsTask(time_ns, task)) return;
  // A site's stack is written once in an epoch, so cutting it would save the link nothing.
  if (encoder.MakeRoom() == LinkRoom::kNone) return;

  if (site.epoch != encoder.writer().epoch()) {
    site.stack = InternStack(context_, state, site.frames, site.end);
    site.epoch = encoder.writer().epoch();
    encoder.WriteLabels(site.labels);
  }

  record.stack = site.stack;
  record.end = site.end;
  record.labels = site.labels.id;
  record.thread = state->model.tasks().Get(time_ns, task)->record.id;
  encoder.Write(time_ns, record);
}

void TracerInput::AddSample(uint64_t time_ns, TaskId task, TracedSite& site, SampleRecord sample) {
  AddAtSite(time_ns, task, site, sample);
}

void TracerInput::AddSlice(uint64_t start_ns, TaskId task, TracedSite& site, SliceRecord slice) {
  AddAtSite(start_ns, task, site, slice);
}

// A reading in a pause is kept, since it holds until the next one.
void TracerInput::AddCounter(uint64_t time_ns, CounterRecord counter) {
  const LockedState state = context_.state.Lock();
  if (state->encoder.MakeRoom() != LinkRoom::kNone) state->encoder.Write(time_ns, counter);
}

void TracerInput::AddSource(const SourceRecord& source) {
  context_.state.Lock()->encoder.writer().Write(source);
}

void TracerInput::AddTrialBuild(const TrialBuildRecord& trial) {
  context_.state.Lock()->encoder.writer().Write(trial);
}

void TracerInput::AddThreadName(const ThreadNameRecord& name) {
  context_.state.Lock()->encoder.writer().Write(name);
}

void TracerInput::OnTopicalNote(const NoteRecord& note) { context_.state.Lock()->encoder.AddNote(note); }

std::vector<JitHint> TracerInput::TakeJitHints() { return context_.state.Lock()->model.TakeJitHints(); }

void TracerInput::AddGeneratedFunction(const GeneratedFunctionRecord& function) {
  context_.state.Lock()->encoder.writer().Write(function);
}

void TracerInput::AddGeneratedObject(uint64_t time_ns, uint32_t pid,
                                     std::shared_ptr<const ByteSource> object) {
  const ElfLayout layout = ReadElfLayout(*object);

  const LockedState state = context_.state.Lock();
  const uint32_t image = state->model.images().AddGeneratedObject(time_ns, std::move(object));
  for (const ElfSegment& segment : layout.segments) {
    CodeRegion region;
    region.start = segment.p_vaddr;
    region.end = segment.p_vaddr + segment.p_filesz;
    region.start_offset = segment.p_offset;
    region.image = image;
    state->model.QueueGeneratedCode(time_ns, pid, region);
  }
}

}  // namespace xprof
