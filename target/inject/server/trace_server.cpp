#include "target/inject/server/trace_server.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "target/base/unix_socket.h"
#include "target/inject/abi/trace.h"
#include "target/inject/abi/traced_apis.h"

namespace xprof {

// One record, and the text that may follow it. It comes from the app, so it may be malformed.
struct TraceServer::ReceivedRequest {
  pid_t pid = 0;
  RecordView record;
  std::string text;
};

TraceServer::TraceServer(std::string tracer_dir, uint32_t flags, TraceSink& sink, JitSink& jit_sink,
                         PauseRequest request_pause)
    : tracer_dir_(std::move(tracer_dir)),
      flags_(flags),
      socket_name_("xprof-" + std::to_string(getpid()) + "-" + std::to_string(NowNs())),
      sink_(sink),
      request_pause_(std::move(request_pause)),
      listener_(ListenLocally(socket_name_)),
      sites_(sink),
      drain_(sites_, sink),
      gpu_(sites_, sink),
      jit_objects_(jit_sink),
      sources_(sink),
      trials_(tracer_dir_ + "/" + kProbeFile, sink) {}

void TraceServer::Start() {
  thread_ = std::thread([this] { Serve(); });
}

void TraceServer::Finish() {
  constexpr uint64_t kNoticeableWaitNs = kSecond / 2;
  StopThread();
  drain_.Finish();
  gpu_.Finish();

  const bool traces_commands = (flags_ & kTraceCommands) != 0;
  if (traces_commands) NoteUntracedApis();
  if (traces_commands && !sites_.has_call_sites()) {
    sink_.OnNote(Severity::kWarning,
                 "No OpenCL or Level Zero call was seen. The app made none, or found no device (see 'xprof "
                 "-self-test'), or is out of the tracers' reach: it is linked statically or past the loader, "
                 "clears its environment, replaces LD_PRELOAD, or gets all its functions by dlsym from a "
                 "Level Zero loader that is too old, as 1.8 is.");
  }
  if (trials_.waited_ns() >= kNoticeableWaitNs) {
    sink_.OnNote(Severity::kNote, "The app waited " + std::to_string(trials_.waited_ns() / kMillisecond) +
                                      " ms while its kernels were test-built with line tables. A build that "
                                      "passed is not tested again; -knob kernel-lines=false skips it all.");
  }
}

void TraceServer::Serve() {
  // A ring holds the events of this long at over a million a second.
  constexpr int kDrainIntervalMs = 20;
  constexpr int kNoTimeout = -1;

  while (true) {
    pollfd awaited[] = {{stop_pipe_.read_end.get(), POLLIN}, {listener_.get(), POLLIN}};
    poll(awaited, 2, drain_.is_idle() ? kNoTimeout : kDrainIntervalMs);
    const bool is_stopping = awaited[0].revents != 0;
    const bool may_have_request = awaited[1].revents != 0;

    UniqueFd connection;
    if (may_have_request) {
      connection.Reset(accept4(listener_.get(), /*addr=*/nullptr, /*addr_len=*/nullptr, SOCK_CLOEXEC));
    }
    // A notice that awaits no reply may outlive its process, so all connections are served before the end.
    if (is_stopping && !connection) return;

    if (connection) Answer(std::move(connection));
    drain_.Drain(NowNs());
  }
}

void TraceServer::Answer(UniqueFd connection) {
  // Less than a tracer waits, so that a process that stops in the middle of a request harms no other.
  constexpr int kRequestTimeoutSeconds = 5;
  if (!AdmitOwnUser(connection.get(), kRequestTimeoutSeconds)) return;

  ReceivedRequest request;
  request.pid = PeerOf(connection.get()).pid;
  const std::string bytes = ReceiveWhole(connection.get());
  ByteReader reader(bytes);
  const bool is_whole = NextRecord(reader, request.record);
  request.text = reader.Rest();

  TrialRequest trial;
  if (is_whole && request.record.As(trial)) {
    trials_.Start(trial, std::move(connection));
    return;
  }

  TraceReply reply;
  UniqueFd attached;
  if (is_whole) {
    TakeNotice(request);
    reply.number = AnswerQuestion(request, attached);
  }
  // If this fails, the process is gone or awaits no reply.
  (void)SendWhole(connection.get(), EncodeRecord(reply), attached.get());
}

// Handles the requests whose reply means something. Returns zero for all others.
uint32_t TraceServer::AnswerQuestion(const ReceivedRequest& request, UniqueFd& attached) {
  SiteRequest call_site;
  if (request.record.As(call_site)) return sites_.AddCallSite(request.pid, call_site);

  IttSiteRequest itt_site;
  if (request.record.As(itt_site)) {
    const size_t domain_bytes = std::min<size_t>(itt_site.domain_bytes, request.text.size());
    return sites_.AddIttSite(request.text.substr(0, domain_bytes), request.text.substr(domain_bytes));
  }

  DeviceModuleRequest module;
  if (request.record.As(module)) return gpu_.AddModule(NowNs(), request.text);

  SampledKernelRequest kernel;
  if (request.record.As(kernel)) return gpu_.AddKernel(kernel);

  RingRequest ring;
  if (request.record.As(ring)) attached = drain_.AddRing(request.pid, ring.index, NowNs());
  return 0;
}

// Handles the requests whose reply only says that they have been heeded.
void TraceServer::TakeNotice(const ReceivedRequest& request) {
  const RecordView& record = request.record;

  PauseRecord pause;
  if (record.As(pause)) request_pause_(pause.is_paused);

  ThreadNameRecord thread_name;
  if (record.As(thread_name)) sink_.AddThreadName(thread_name);

  NoteRecord note;
  if (record.As(note)) sink_.OnNote(note.severity, note.text);

  StoppedNotice stopped;
  if (record.As(stopped)) {
    sink_.OnNote(Severity::kWarning,
                 "Tracing stopped early in one process, so its counts are too low: " + request.text + ".");
  }

  SourceRecord source;
  if (record.As(source)) sources_.AddSource(request.pid, std::move(source));

  OpenedFileNotice opened_file;
  if (record.As(opened_file)) sources_.AddOpenedFile(request.pid, request.text);

  JitNotice jit;
  if (record.As(jit)) jit_objects_.Scan(request.pid, jit);

  StallSamplesNotice stalls;
  if (record.As(stalls)) gpu_.Record(request.pid, stalls);

  GpuCountersNotice counters;
  if (record.As(counters)) gpu_.Record(counters);

  GpuStreamNotice gpu_stream;
  if (record.As(gpu_stream)) gpu_.Record(gpu_stream);

  GeneratedFunctionRecord function;
  if (record.As(function)) {
    function.pid = static_cast<uint32_t>(request.pid);
    sink_.AddGeneratedFunction(function);
  }
}

void TraceServer::StopThread() {
  shutdown(listener_.get(), SHUT_RD);  // This refuses further connections, and keeps those that wait.
  stop_pipe_.write_end.Reset();
  if (thread_.joinable()) thread_.join();
  trials_.WaitForAll();
}

void TraceServer::NoteUntracedApis() {
  const auto note_lack_of = [this](const std::string& api) {
    sink_.OnNote(Severity::kNote,
                 api +
                     " calls are not traced, because xprof was built without that API's headers. "
                     "To trace them, run install/packages build, and build xprof again.");
  };

  const TracedApis apis = ApisOfTracer(tracer_dir_ + "/" + kTracerFile);
  if (!apis.has_opencl) note_lack_of("OpenCL");
  if (!apis.has_level_zero) note_lack_of("Level Zero");
}

}  // namespace xprof
