#include "host/collect/collection.h"

#include <fmt/core.h>

#include <future>
#include <optional>

#include "host/base/console.h"
#include "host/collect/image_puller.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stdio_bridge.h"
#include "host/collect/stream_file.h"

namespace xprof {
namespace {

void ReceiveChunks(Link& link, StreamFile& stream, ImagePuller& puller) {
  for (std::string frame; link.Receive(Channel::kRecords, frame) && !frame.empty();) {
    ByteReader in(frame);
    ChunkHeader header;
    ByteReader payload;
    // Readers notice the gap in the sequence.
    if (!OpenChunk(in, header, payload) || header.codec != Codec::kNone || header.version != kFormatVersion)
      continue;
    stream.Append(header, payload);
    for (RecordView record; NextRecord(payload, record);) {
      ImageRecord image;
      if (record.type == ImageRecord::kType && record.As(image)) puller.Want(image);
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
  const SignalRelay signals(link, agent.target().IsRemote());
  link.SendControl(plan.request);
  if (agent.target().IsRemote()) bridge.emplace(link, !plan.request.app.is_silent);
  std::future<std::optional<Outcome>> outcome = std::async(std::launch::async, AwaitOutcome, std::ref(link));
  ReceiveChunks(link, stream, puller);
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
