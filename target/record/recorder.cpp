#include "target/record/recorder.h"

#include "target/record/driver_input.h"
#include "target/record/host_input.h"
#include "target/record/model_code_lookup.h"
#include "target/record/recorder_context.h"
#include "target/record/tracer_input.h"

namespace xprof {

struct Recorder::Parts {
  Parts(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output, const RecorderLimits& limits)
      : context(target, files, output, limits) {}

  RecorderContext context;
  DriverInput drivers{context};
  TracerInput tracers{context};
  HostInput host{context};
  ModelCodeLookup code{context};
};

Recorder::Recorder(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output,
                   const RecorderLimits& limits)
    : parts_(std::make_unique<Parts>(target, files, output, limits)) {}

Recorder::~Recorder() = default;

SampleSink& Recorder::samples() { return parts_->drivers; }
TraceSink& Recorder::traces() { return parts_->tracers; }
JitSink& Recorder::jit() { return parts_->tracers; }
CodeLookup& Recorder::code() { return parts_->code; }
ImagePulls& Recorder::image_pulls() { return parts_->host; }
PauseSink& Recorder::pauses() { return parts_->host; }
MetricIds& Recorder::metric_ids() { return parts_->context.metric_ids; }

void Recorder::AddUnwindTables(const std::vector<UnwindTable>& tables) {
  parts_->context.unwind_tables = tables;
}

void Recorder::AddStackSource(const StackSource& source) { parts_->drivers.AddStackSource(source); }

void Recorder::Exclude(const Exclusions& exclusions) {
  parts_->context.state.Lock()->gate.Exclude(exclusions);
}

void Recorder::Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics,
                     const ClockRecord& start, const std::string& preamble) {
  for (const MetricRecord& metric : metrics) metric_ids().SkipPast(metric.id);
  parts_->context.state.Lock()->encoder.Begin(stream, metrics, start, preamble);
}

void Recorder::CorrectStart(const ClockRecord& start) {
  parts_->context.state.Lock()->encoder.SetStart(start);
}

void Recorder::CorrectMetric(const MetricRecord& metric) {
  parts_->context.state.Lock()->encoder.DeclareMetric(metric);
}

void Recorder::Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals) {
  SweepImages(parts_->context);
  const LockedState state = parts_->context.state.Lock();
  std::vector<TotalRecord> kept_totals;
  kept_totals.reserve(totals.size());
  for (const TotalRecord& total : totals) kept_totals.push_back(state->gate.KeptPartOf(total));
  state->encoder.Checkpoint(now, kept_totals);
}

void Recorder::AddExit(const ExitRecord& exit) {
  const LockedState state = parts_->context.state.Lock();
  state->encoder.writer().Write(state->gate.KeptPartOf(exit));
}

void Recorder::End() {
  const LockedState state = parts_->context.state.Lock();
  for (const NoteRecord& note : state->model.NotesOnLosses()) state->encoder.AddNote(note);
  for (const NoteRecord& note : state->gate.NotesOnExclusions()) state->encoder.AddNote(note);
  state->encoder.End();
}

}  // namespace xprof
