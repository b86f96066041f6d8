#include "target/agent/run_sources.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "drivers/call_counts/call_counter.h"
#include "target/agent/stolen_time_source.h"
#include "target/agent/tracer_setup.h"
#include "target/base/failure.h"
#include "target/inject/server/trace_server.h"
#include "target/jit/jit_files.h"

namespace xprof {

RunSources::RunSources(const StartRequest& request, Recorder& recorder)
    : request_(request), recorder_(recorder), sink_for_driver_(&recorder.samples()) {}

Problem RunSources::SetUp(AppCommand& command) {
  jit_files_ = std::make_unique<JitFiles>(recorder_.jit());
  stolen_time_ = std::make_unique<StolenTimeSource>(recorder_.samples());

  if (!request_.tracer_dir.empty()) {
    Problem problem = SetUpTracers(command);
    if (problem.failed()) return problem;
  }

  if (request_.call_counting != CallCounting::kOff) SetUpCallCounter();
  return {};
}

Problem RunSources::SetUpTracers(AppCommand& command) {
  // The app can pause the collection through ITT.
  const auto request_pause = [this](bool is_paused) { pause_switch_->Set(is_paused); };
  auto server = std::make_unique<TraceServer>(request_.tracer_dir, request_.trace_flags, recorder_.traces(),
                                              recorder_.jit(), request_pause);
  const std::string address = server->Address();
  trace_server_ = std::move(server);
  return AddTracers(request_, address, command);
}

// The counter learns from the samples which functions are hot, so they pass through it.
void RunSources::SetUpCallCounter() {
  auto counter =
      std::make_unique<CallCounter>(request_, recorder_.samples(), recorder_.code(), recorder_.traces());
  sink_for_driver_ = counter.get();
  call_counter_ = std::move(counter);
}

Problem RunSources::Probe(std::unique_ptr<Driver> driver, pid_t pid) {
  driver_ = std::move(driver);

  // The driver comes first: its ticks are the most urgent, and the others can finish only once it has
  // delivered its last samples and mappings.
  sources_ = {driver_.get(), trace_server_.get(), call_counter_.get(), stolen_time_.get(), jit_files_.get()};
  sources_.erase(std::remove(sources_.begin(), sources_.end(), nullptr), sources_.end());
  pause_switch_ = std::make_unique<PauseSwitch>(*driver_, sources_, recorder_.pauses());

  for (DataSource* source : sources_) {
    if (source == driver_.get()) continue;
    Problem problem = source->Probe(pid);
    if (problem.failed()) return problem;
  }
  return {};
}

Problem RunSources::Start() {
  try {
    std::for_each(sources_.rbegin(), sources_.rend(), [](DataSource* source) { source->Start(); });
  } catch (const std::system_error& error) {
    return ExplainException(error);
  }
  return {};
}

uint64_t RunSources::Tick(uint64_t now_ns) {
  uint64_t due_ns = DataSource::kNeverDue;
  for (DataSource* source : sources_) due_ns = std::min(due_ns, source->Tick(now_ns));
  return due_ns;
}

std::vector<TotalRecord> RunSources::Totals() {
  std::vector<TotalRecord> totals = pause_switch_->Totals();
  for (DataSource* source : sources_) source->AdjustTotals(totals);
  return totals;
}

void RunSources::Finish() {
  for (DataSource* source : sources_) source->Finish();
}

void RunSources::AddToOutcome(Outcome& outcome) {
  for (DataSource* source : sources_) source->AddToOutcome(outcome);
}

}  // namespace xprof
