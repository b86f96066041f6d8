#include "host/collect/collection.h"

#include <fmt/format.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "host/base/console.h"
#include "host/collect/image_puller.h"
#include "host/collect/live_control.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stdio_bridge.h"
#include "host/collect/stream_file.h"

namespace xprof {
namespace {

// The host acts on two kinds of record while the run goes on.
void WatchRecords(ByteReader payload, ImagePuller& puller, LiveControl& control) {
  RecordView record;
  while (NextRecord(payload, record)) {
    ImageRecord image;
    PauseRecord pause;
    if (record.As(image)) puller.Want(image);
    if (record.As(pause)) control.OnPauseRecord(pause);
  }
}

// Until the agent ends its stream, or the link is down.
void ReceiveChunks(Link& link, StreamFile& stream, ImagePuller& puller, LiveControl& control,
                   uint64_t limit_bytes) {
  bool is_limit_ahead = limit_bytes != 0;
  std::string frame;
  while (link.Receive(Channel::kRecords, frame) && !frame.empty()) {
    ByteReader in(frame);
    ChunkHeader header;
    ByteReader payload;
    // A bad chunk is left out. Readers notice the gap in the sequence.
    if (!OpenChunk(in, header, payload)) continue;
    if (header.codec != Codec::kNone || header.version != kFormatVersion) continue;

    stream.Append(header, payload);
    if (is_limit_ahead && stream.size() >= limit_bytes) {
      link.SendControl(ControlRequest{Control::kDataLimit});
      is_limit_ahead = false;
    }
    WatchRecords(payload, puller, control);
  }
}

// Empty if the link goes down first.
std::optional<Outcome> AwaitOutcome(Link& link, SignalRelay& signals) {
  std::string message;
  while (link.Receive(Channel::kControl, message)) {
    Notice notice;
    SignalReceipt receipt;
    Outcome outcome;
    if (DecodeRecord(message, notice)) Say(notice.text);
    if (DecodeRecord(message, receipt)) signals.OnReceipt();
    if (DecodeRecord(message, outcome)) {
      signals.OnRunOver();
      return outcome;
    }
  }
  return std::nullopt;
}

// Signals and commands reach the app for just as long as this function runs.
std::optional<Outcome> StartAndFollowRun(Agent& agent, const CollectionPlan& plan, StreamFile& stream,
                                         ImagePuller& puller) {
  Link& link = agent.link();
  SignalRelay signals(link, agent.target().IsRemote() ? AppLocation::kRemote : AppLocation::kLocal);
  LiveControl control(stream.path(), link);
  std::future<std::optional<Outcome>> outcome =
      std::async(std::launch::async, AwaitOutcome, std::ref(link), std::ref(signals));

  // Every thread has been started before the app is, so that the lack of one cannot end the app halfway.
  StartRequest request = plan.request;
  request.silence_limit_s = agent.SilenceLimitForAgentS();
  link.SendControl(request);
  signals.OnRunRequested();
  control.OnRunRequested();

  try {
    ReceiveChunks(link, stream, puller, control, plan.data_limit_bytes);
  } catch (...) {
    link.Close();  // Or the future would wait for the end of the run.
    throw;
  }
  return outcome.get();
}

// A local app has our own stdin, stdout and stderr. A remote one needs a bridge.
std::optional<Outcome> RunApp(Agent& agent, const CollectionPlan& plan, StreamFile& stream,
                              ImageStore& store) {
  const AppSpec& app = plan.request.app;
  const bool sends_input = plan.takes_input && !app.is_silent && !app.argv.empty();
  std::optional<StdioBridge> bridge;
  if (agent.target().IsRemote()) bridge.emplace(agent.link(), sends_input);

  ImagePuller puller(agent.link(), store, plan.defers_symbols);
  std::optional<Outcome> outcome = StartAndFollowRun(agent, plan, stream, puller);
  const std::vector<std::string> warnings = puller.Finish();

  bridge.reset();  // The app's last output comes first.
  for (const std::string& warning : warnings) Warn(warning);
  return outcome;
}

Error ExplainFailedOutcome(const Outcome& outcome) {
  const ExitStatus status = outcome.app_at_fault ? ExitStatus::kAppNotStarted : ExitStatus::kFailed;
  return {outcome.problem.what, outcome.problem.remedy, status};
}

Error ExplainLostAgent(const Agent& agent, bool was_app_running) {
  Error failure = agent.LinkFailure();
  if (!was_app_running) return failure;
  return {std::string(failure.what()) + ", which ends the app too", failure.remedy()};
}

}  // namespace

Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store) {
  StreamFile stream(stream_path);
  const std::optional<Outcome> outcome = RunApp(agent, plan, stream, store);
  if (outcome && !outcome->problem.failed()) return *outcome;

  const bool was_app_running = stream.has_chunks() && !plan.request.app.argv.empty();
  const Error failure = outcome ? ExplainFailedOutcome(*outcome) : ExplainLostAgent(agent, was_app_running);
  const bool never_started = outcome && (outcome->app_at_fault || outcome->never_began);
  if (never_started || !stream.has_chunks()) throw Error(failure);

  const std::string remedy = failure.remedy().empty() ? "" : "; " + failure.remedy();
  stream.AppendWarning(fmt::format("The run broke off: {}{}.", failure.what(), remedy));
  return {.problem = {failure.what(), failure.remedy()}};
}

}  // namespace xprof
