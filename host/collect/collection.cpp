#include "host/collect/collection.h"

#include <fmt/format.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "host/base/console.h"
#include "host/collect/clock_pairing.h"
#include "host/collect/image_puller.h"
#include "host/collect/live_control.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stdio_bridge.h"
#include "host/collect/stream_file.h"

namespace xprof {
namespace {

// Follows one run, from its request to its outcome. The calling thread takes the stream, and one of its own
// the control messages. Signals and commands reach the app for just as long as it exists.
class RunFollower {
 public:
  RunFollower(Agent& agent, const CollectionPlan& plan, StreamFile& stream, ImagePuller& puller,
              const RunHooks& hooks)
      : agent_(agent),
        link_(agent.link()),
        plan_(plan),
        stream_(stream),
        puller_(puller),
        hooks_(hooks),
        signals_(link_, AppLocationOf(agent, plan.request)) {
    // An offload target takes no commands of its own, since it follows the host.
    if (!plan.request.is_offload_target) control_.emplace(stream.path(), link_);
  }

  // Empty if the link goes down before the outcome.
  std::optional<Outcome> StartAndFollow() {
    std::future<std::optional<Outcome>> outcome = std::async(std::launch::async, [this] {
      std::optional<Outcome> received = AwaitOutcome();
      hooks_.on_run_over();
      return received;
    });

    // Every thread has been started before the app is, so that the lack of one cannot end the app halfway.
    StartRequest request = plan_.request;
    request.silence_limit_s = agent_.SilenceLimitForAgentS();
    link_.SendControl(request);
    signals_.OnRunRequested();
    if (control_) control_->OnRunRequested();

    try {
      ReceiveChunks();
    } catch (...) {
      link_.Close();  // Or the future would wait for the end of the run.
      throw;
    }
    return outcome.get();
  }

 private:
  static AppLocation AppLocationOf(const Agent& agent, const StartRequest& request) {
    if (request.is_offload_target) return AppLocation::kElsewhere;
    return agent.target().IsRemote() ? AppLocation::kRemote : AppLocation::kLocal;
  }

  // Until the agent ends its stream, or the link is down.
  void ReceiveChunks() {
    bool is_limit_ahead = plan_.data_limit_bytes != 0;
    std::string frame;
    while (link_.Receive(Channel::kRecords, frame) && !frame.empty()) {
      ByteReader in(frame);
      ChunkHeader header;
      ByteReader payload;
      // A bad chunk is left out. Readers notice the gap in the sequence.
      if (!OpenChunk(in, header, payload)) continue;
      if (header.codec != Codec::kNone || header.version != kFormatVersion) continue;

      // The agent numbers the chunks, so our own records ride in its next one.
      const std::string records = clock_.TakeRecords() + ByteReader(payload).Rest();
      stream_.Append(header, ByteReader(records));
      if (is_limit_ahead && stream_.size() >= plan_.data_limit_bytes) {
        link_.SendControl(ControlRequest{Control::kDataLimit});
        is_limit_ahead = false;
      }
      WatchRecords(payload);
    }
  }

  // The host acts on two kinds of record while the run goes on.
  void WatchRecords(ByteReader payload) {
    RecordView record;
    while (NextRecord(payload, record)) {
      ImageRecord image;
      PauseRecord pause;
      if (record.As(image)) puller_.Want(image);
      if (!record.As(pause)) continue;
      hooks_.on_pause(pause.is_paused);  // First, so that a command is answered only once all have been told.
      if (control_) control_->OnPauseRecord(pause);
    }
  }

  std::optional<Outcome> AwaitOutcome() {
    std::string message;
    while (ReceiveControl(message)) {
      ClockRequest clock;
      SamplingBegan began;
      Notice notice;
      SignalReceipt receipt;
      Outcome outcome;
      if (DecodeRecord(message, clock)) clock_.OnAnswer(clock, NowNs());
      if (DecodeRecord(message, began)) hooks_.on_sampling_began();
      if (DecodeRecord(message, notice)) Say(notice.text);
      if (DecodeRecord(message, receipt)) signals_.OnReceipt();
      if (DecodeRecord(message, outcome)) {
        signals_.OnRunOver();
        return outcome;
      }
    }
    return std::nullopt;
  }

  // Asks for the target's clock meanwhile, when that is due. False once the link is down.
  bool ReceiveControl(std::string& message) {
    while (hooks_.follows_clock && link_.state() == LinkState::kOpen) {
      const uint64_t now_ns = NowNs();
      if (clock_.ShouldAsk(now_ns)) link_.SendControl(ClockRequest());
      const std::optional<uint64_t> due_ns = clock_.NextDueNs();
      if (!due_ns) break;
      if (link_.Receive(Channel::kControl, message, *due_ns - now_ns)) return true;
    }
    return link_.Receive(Channel::kControl, message);
  }

  const Agent& agent_;
  Link& link_;
  const CollectionPlan& plan_;
  StreamFile& stream_;
  ImagePuller& puller_;
  const RunHooks& hooks_;

  SignalRelay signals_;
  std::optional<LiveControl> control_;
  ClockPairing clock_;
};

// A local app has our own stdin, stdout and stderr. A remote one needs a bridge.
std::optional<Outcome> RunApp(Agent& agent, const CollectionPlan& plan, StreamFile& stream, ImageStore& store,
                              const RunHooks& hooks) {
  const AppSpec& app = plan.request.app;
  const bool sends_input = plan.takes_input && !app.is_silent && !app.argv.empty();
  std::optional<StdioBridge> bridge;
  if (agent.target().IsRemote()) bridge.emplace(agent.link(), sends_input);

  ImagePuller puller(agent.link(), store, plan.defers_symbols);
  std::optional<Outcome> outcome = RunFollower(agent, plan, stream, puller, hooks).StartAndFollow();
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

Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store,
                const RunHooks& hooks) {
  StreamFile stream(stream_path);
  const std::optional<Outcome> outcome = RunApp(agent, plan, stream, store, hooks);
  if (outcome && !outcome->problem.failed()) return *outcome;

  const bool was_app_running = stream.has_chunks() && !plan.request.app.argv.empty();
  const Error failure = outcome ? ExplainFailedOutcome(*outcome) : ExplainLostAgent(agent, was_app_running);
  const bool never_started = outcome && (outcome->app_at_fault || outcome->never_began);
  if (never_started || !stream.has_chunks()) throw Error(failure);

  const char* effect =
      plan.request.is_offload_target ? "Sampling broke off, and the app went on" : "The run broke off";
  stream.AppendWarning(fmt::format("{}: {}.", effect, failure.CauseAndRemedy()));
  return {.problem = {failure.what(), failure.remedy()}};
}

}  // namespace xprof
