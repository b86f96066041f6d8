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

std::optional<Outcome> AwaitOutcome(Link& link) {
  for (std::string message; link.Receive(Channel::kControl, message);) {
    Notice notice;
    Outcome outcome;
    if (DecodeRecord(message, notice)) Say(notice.text);
    if (DecodeRecord(message, outcome)) return outcome;
  }
  return std::nullopt;
}

std::optional<Outcome> Run(Agent& agent, const CollectionPlan& plan, StreamFile& stream, ImageStore& store) {
  Link& link = agent.link();
  std::optional<StdioBridge> bridge;
  ImagePuller puller(link, store, plan.defers_symbols);
  using Delivery = SignalRelay::Delivery;
  const SignalRelay signals(link, plan.request.app.argv.empty() ? Delivery::kNoApp
                                  : agent.target().IsRemote()   ? Delivery::kRemote
                                                                : Delivery::kLocal);
  link.SendControl(plan.request);
  LiveControl control(stream.path(), link);
  if (agent.target().IsRemote())
    bridge.emplace(link, plan.takes_input && !plan.request.app.is_silent && !plan.request.app.argv.empty());
  std::future<std::optional<Outcome>> outcome = std::async(std::launch::async, AwaitOutcome, std::ref(link));
  ReceiveChunks(link, stream, puller, control, plan.data_limit_bytes);
  return outcome.get();
}

}  // namespace

Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store) {
  StreamFile stream(stream_path);
  const std::optional<Outcome> outcome = Run(agent, plan, stream, store);
  if (outcome && !outcome->problem) return *outcome;
  const bool never_started = outcome && outcome->app_at_fault;
  const Error failure = outcome ? Error(outcome->problem.what, outcome->problem.remedy,
                                        never_started ? ExitStatus::kAppNotStarted : ExitStatus::kFailed)
                                : agent.LinkFailure();
  if (never_started || !stream.has_chunks()) throw Error(failure);
  stream.AppendWarning(fmt::format("The run broke off: {}{}{}.", failure.what(),
                                   failure.remedy().empty() ? "" : "; ", failure.remedy()));
  return {{failure.what(), failure.remedy()}};
}

}  // namespace xprof
