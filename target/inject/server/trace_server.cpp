#include "target/inject/server/trace_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <system_error>

#include "target/base/unix_socket.h"
#include "target/inject/server/trial_build.h"

namespace xprof {
namespace {

std::string TextAfterRecord(const std::string& request) {
  ByteReader in(request);
  RecordView record;
  NextRecord(in, record);
  return in.Rest();
}

}  // namespace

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
                     "environment, replaces LD_PRELOAD, or gets all Level Zero functions through dlsym.");
  }
  if (trial_ns_ >= kSecond / 2) {
    recorder_.OnNote(Severity::kNote, "The app waited " + std::to_string(trial_ns_ / kMillisecond) +
                                          " ms while its kernels were test-built "
                                          "with line tables. A build that passed is not tested again; -knob "
                                          "kernel-lines=false skips it all.");
  }
}

void TraceServer::StopThread() {
  shutdown(listener_.get(), SHUT_RD);  // Refuses further connections, and keeps those that wait.
  stop_.write_end.Reset();
  if (thread_.joinable()) thread_.join();
  trials_.clear();
}

void TraceServer::Serve() {
  constexpr int kDrainIntervalMs = 20;
  for (;;) {
    pollfd awaited[] = {{stop_.read_end.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    poll(awaited, 2, events_.is_idle() ? -1 : kDrainIntervalMs);
    // A notice that awaits no reply may outlive its process, so the queue is emptied before the end.
    if (awaited[1].revents != 0) {
      UniqueFd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!connection && awaited[0].revents != 0) return;
      Answer(std::move(connection));
    } else if (awaited[0].revents != 0) {
      return;
    }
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
  SpanSiteRequest span;
  StoppedNotice stopped;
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
  if (DecodeRecord(request, span)) {
    const std::string names = TextAfterRecord(request);
    const size_t name_start = std::min<size_t>(span.domain_bytes, names.size());
    reply.number = events_.AddSpanSite(names.substr(0, name_start), names.substr(name_start));
  }
  if (DecodeRecord(request, stopped)) {
    recorder_.OnNote(Severity::kWarning, "Tracing stopped early in one process, so its counts are too low: " +
                                             TextAfterRecord(request) + ".");
  }
  if (DecodeRecord(request, source)) sources_.AddSource(peer.pid, source);
  if (DecodeRecord(request, opened)) sources_.AddOpenedFile(peer.pid, TextAfterRecord(request));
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
  const auto asker = std::make_shared<UniqueFd>(std::move(connection));
  const auto reply = [asker](TrialOutcome outcome) {
    SendWhole(asker->get(), EncodeRecord(TraceReply{static_cast<uint32_t>(outcome)}));
  };
  try {
    trials_.push_back(
        std::async(std::launch::async, [this, trial, asker, reply] { reply(Try(trial, asker->get())); }));
  } catch (const std::system_error&) {  // The user may have no more threads.
    reply(TrialOutcome::kNotTried);
  }
}

// An app with many programs waits for a compiler that hangs only once.
TrialOutcome TraceServer::Try(const TrialRequest& trial, int asker) {
  std::unique_lock<std::mutex> lock(hung_devices_mutex_);
  if (hung_devices_.count(trial.device) != 0) return TrialOutcome::kHangs;
  lock.unlock();
  const uint64_t start_ns = NowNs();
  TrialOutcome outcome = TrialOutcome::kNotTried;
  try {
    outcome = RunTrialBuild(tracer_dir_ + "/" + kProbeFile, trial, asker);
  } catch (const std::system_error&) {  // There are no descriptors left for a pipe.
  }
  if (outcome == TrialOutcome::kHangs) {
    lock.lock();
    hung_devices_.insert(trial.device);
  } else {
    trial_ns_ += NowNs() - start_ns;
  }
  return outcome;
}

}  // namespace xprof
