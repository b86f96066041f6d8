#include "host/collect/collection.h"

#include <fmt/format.h>

#include <future>
#include <optional>

#include "host/base/console.h"
#include "host/collect/image_puller.h"
#include "host/collect/live_control.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stdio_bridge.h"
#include "host/collect/stream_file.h"

namespace xprof {
namespace {

void ReceiveChunks(Link& link, StreamFile& stream, ImagePuller& puller, LiveControl& control,
                   uint64_t limit_bytes) {
  for (std::string frame; link.Receive(Channel::kRecords, frame) && !frame.empty();) {
    ByteReader in(frame);
    ChunkHeader header;
    ByteReader payload;
    // Readers notice the gap in the sequence.
    if (!OpenChunk(in, header, payload) || header.codec != Codec::kNone || header.version != kFormatVersion)
      continue;
    stream.Append(header, payload);
    if (limit_bytes != 0 && stream.size() >= limit_bytes) {
      link.SendControl(ControlRequest{Control::kDataLimit});
      limit_bytes = 0;
    }
    for (RecordView record; NextRecord(payload, record);) {
      ImageRecord image;
      if (record.type == ImageRecord::kType && record.As(image)) puller.Want(image);
      if (PauseRecord pause; record.As(pause)) control.SetPaused(pause.is_paused);
    }
  }
}

std::optional<Outcome> AwaitOutcome(Link& link, SignalRelay& signals) {
  for (std::string message; link.Receive(Channel::kControl, message);) {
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

// Every thread is started before the app is, so that the lack of one cannot end it halfway.
std::optional<Outcome> Run(Agent& agent, const CollectionPlan& plan, StreamFile& stream, ImageStore& store) {
  Link& link = agent.link();
  const bool is_remote = agent.target().IsRemote();
  StartRequest request = plan.request;
  request.silence_limit_s = agent.SilenceLimitForAgentS();
  std::optional<StdioBridge> bridge;
  if (is_remote)
    bridge.emplace(link, plan.takes_input && !request.app.is_silent && !request.app.argv.empty());
  ImagePuller puller(link, store, plan.defers_symbols);
  SignalRelay signals(link, is_remote ? SignalRelay::Place::kRemote : SignalRelay::Place::kLocal);
  LiveControl control(stream.path(), link);
  std::future<std::optional<Outcome>> outcome =
      std::async(std::launch::async, AwaitOutcome, std::ref(link), std::ref(signals));
  link.SendControl(request);
  signals.OnRunRequested();
  control.Open();
  try {
    ReceiveChunks(link, stream, puller, control, plan.data_limit_bytes);
  } catch (...) {
    link.Close();  // Or the future would wait for the end of the run.
    throw;
  }
  return outcome.get();
}

Error WhyItFailed(const std::optional<Outcome>& outcome, const Agent& agent, bool was_app_running) {
  if (outcome) {
    return {outcome->problem.what, outcome->problem.remedy,
            outcome->app_at_fault ? ExitStatus::kAppNotStarted : ExitStatus::kFailed};
  }
  Error failure = agent.LinkFailure();
  if (!was_app_running) return failure;
  return {std::string(failure.what()) + ", which ends the app too", failure.remedy()};
}

}  // namespace

Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store) {
  StreamFile stream(stream_path);
  const std::optional<Outcome> outcome = Run(agent, plan, stream, store);
  if (outcome && !outcome->problem) return *outcome;
  const bool never_started = outcome && (outcome->app_at_fault || outcome->never_began);
  const Error failure = WhyItFailed(outcome, agent, stream.has_chunks() && !plan.request.app.argv.empty());
  if (never_started || !stream.has_chunks()) throw Error(failure);
  stream.AppendWarning(fmt::format("The run broke off: {}{}{}.", failure.what(),
                                   failure.remedy().empty() ? "" : "; ", failure.remedy()));
  return {{failure.what(), failure.remedy()}};
}

}  // namespace xprof
