#include "target/trace/trace_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "target/protocol/trace_socket.h"
#include "target/trace/trial_build.h"

namespace xprof {

TraceServer::TraceServer(std::string tracer_dir, uint32_t flags, Recorder& recorder)
    : tracer_dir_(std::move(tracer_dir)),
      flags_(flags),
      name_("xprof-" + std::to_string(getpid()) + "-" + std::to_string(NowNs())),
      recorder_(recorder),
      listener_(ListenLocally(name_)),
      events_(recorder),
      jit_objects_(recorder),
      sources_(recorder) {}

void TraceServer::Start(std::function<void(bool)> set_paused) {
  set_paused_ = std::move(set_paused);

  thread_ = std::thread([this] { Serve(); });
}

void TraceServer::Finish() {
  StopThread();
  events_.Finish();
  if ((flags_ & kTraceCommands) != 0 && !events_.has_seen_any()) {
    recorder_.OnNote(Severity::kWarning,
                     "No OpenCL or Level Zero call was seen. The app made none, or found no device (see "
                     "'xprof -self-test'), or is out of "
                     "the tracers' reach: it is linked statically or past the loader, clears its "
                     "environment, or gets zeInit through dlsym.");
  }
  if (trial_ns_ >= kSecond / 2) {
    recorder_.OnNote(Severity::kNote, "The app waited " + std::to_string(trial_ns_ / kMillisecond) +
                                          " ms while its kernels were test-built "
                                          "with line tables. A build that passed is not tested again; -knob "
                                          "kernel-lines=false skips it all.");
  }
}

void TraceServer::StopThread() {
  stop_.write_end.Reset();
  if (thread_.joinable()) thread_.join();
  trials_.clear();
}

void TraceServer::Serve() {
  constexpr int kDrainIntervalMs = 20;
  for (;;) {
    pollfd awaited[] = {{stop_.read_end.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    poll(awaited, 2, events_.is_idle() ? -1 : kDrainIntervalMs);
    if (awaited[0].revents != 0) return;
    if (awaited[1].revents != 0) Answer(UniqueFd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    events_.Drain();
  }
}

void TraceServer::Answer(UniqueFd connection) {
  if (!AdmitOwnUser(connection.get(), 5)) return;
  const ucred peer = PeerOf(connection.get());
  const std::string request = ReceiveWhole(connection.get());
  TraceReply reply;
  UniqueFd attached;
  RingRequest ring;
  SiteRequest site;
  SourceRecord source;
  OpenedFileNotice opened;
  JitNotice jit;
  NoteRecord note;
  GeneratedFunctionRecord function;
  TrialRequest trial;
  PauseRecord pause;
  ThreadNameRecord name;
  if (DecodeRecord(request, pause)) set_paused_(pause.is_paused);
  if (DecodeRecord(request, name)) recorder_.Add(name);
  if (DecodeRecord(request, trial)) return StartTrial(trial, std::move(connection));
  if (DecodeRecord(request, ring)) attached = events_.AddRing(peer.pid);
  if (DecodeRecord(request, site)) reply.number = events_.AddSite(peer.pid, site);
  if (DecodeRecord(request, source)) sources_.AddSource(peer.pid, source);
  if (DecodeRecord(request, opened)) sources_.AddOpenedFile(peer.pid, opened.path);
  if (DecodeRecord(request, jit)) jit_objects_.Scan(peer.pid, jit);
  if (DecodeRecord(request, function)) {
    function.pid = static_cast<uint32_t>(peer.pid);
    recorder_.Add(function);
  }
  if (DecodeRecord(request, note)) recorder_.OnNote(note.severity, note.text);
  SendWhole(connection.get(), EncodeRecord(reply), attached.get());
}

void TraceServer::StartTrial(const TrialRequest& trial, UniqueFd connection) {
  const auto is_over = [](const std::future<void>& other) {
    return other.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  trials_.erase(std::remove_if(trials_.begin(), trials_.end(), is_over), trials_.end());
  trials_.push_back(std::async(std::launch::async, [this, trial, asker = std::move(connection)] {
    const uint64_t start_ns = NowNs();
    const TrialOutcome outcome = RunTrialBuild(tracer_dir_ + "/" + kProbeFile, trial);
    trial_ns_ += NowNs() - start_ns;
    SendWhole(asker.get(), EncodeRecord(TraceReply{static_cast<uint32_t>(outcome)}));
  }));
}

}  // namespace xprof
