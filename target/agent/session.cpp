#include "target/agent/session.h"

#include <cstdlib>
#include <future>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "drivers/files/running_kernel.h"
#include "drivers/files/target_files.h"
#include "drivers/perf_event/pmus.h"
#include "drivers/user/user_driver.h"
#include "target/agent/launch_diagnosis.h"
#include "target/agent/machine_probe.h"
#include "target/agent/old_agents.h"
#include "target/agent/run.h"
#include "target/base/content_hash.h"
#include "target/base/failure.h"
#include "target/elf/identity.h"
#include "target/link/file_transfer.h"
#include "target/link/reuse_messages.h"

namespace xprof {
namespace {

// What lasts as long as the link.
struct Session {
  Link& link;
  const InheritedState& inherited;
  ProcessTree& tree;
  const Scratch& scratch;
};

// Sends the recorder's chunks to the host.
class LinkOutput final : public ChunkOutput {
 public:
  explicit LinkOutput(Link& link) : link_(link) {}
  void Put(std::string chunk) override { link_.Send(Channel::kRecords, std::move(chunk)); }
  size_t BacklogBytes() const override { return link_.Backlog(Channel::kRecords); }

 private:
  Link& link_;
};

AppInfo InspectApp(const AppSpec& app, const Scratch& scratch) {
  const AppCommand command = ResolveCommand(app, scratch);
  AppInfo info;
  info.path = command.path;
  if (app.uploaded) {
    info.missing_library = AskLoader(command).missing_library;
    return info;
  }
  const auto file = FileSource::Open(command.path);
  if (file) info.identity = IdentityOf(*file);
  return info;
}

// The host gets an empty file for an image that cannot be read.
void SendImage(const RunContext& context, uint32_t image) {
  ImagePulls& images = context.recorder.image_pulls();
  std::shared_ptr<const ByteSource> bytes = images.ImageBytes(image);
  if (!bytes) bytes = std::make_shared<MemorySource>(image == kKernelImage ? ReadKernelSymbols() : "");
  SendFile(context.link, *bytes);
  images.OnImageSent(image);
}

// A file is sent on a thread of its own, since signals must not wait behind it. The host asks for one file at
// a time, so one `transfer` is enough.
void ServeFileRequest(const RunContext& context, const FileRequest& request, std::future<void>& transfer) {
  if (request.is_declined) {
    context.recorder.image_pulls().OnImageDeclined(request.image);
    return;
  }
  try {
    transfer = std::async(std::launch::async, SendImage, context, request.image);
  } catch (const std::system_error&) {  // This user may start no more threads.
    SendImage(context, request.image);
  }
}

// The body of the thread that listens to the host from the start of a run until the link closes.
void ListenDuringRun(const RunContext& context) {
  std::future<void> transfer;
  std::string message;
  while (context.link.Receive(Channel::kControl, message)) {
    ClockRequest clock;
    ControlRequest control;
    SignalRequest signal;
    CloseOutputRequest close_output;
    FileRequest file;
    if (DecodeRecord(message, clock)) {
      context.link.SendControl(ClockRequest{NowNs()});
    } else if (DecodeRecord(message, control)) {
      context.host_requests.Add(control.control);
    } else if (DecodeRecord(message, signal)) {
      context.host_requests.Add(signal);
    } else if (DecodeRecord(message, close_output) && context.relay != nullptr) {
      context.relay->CloseOutput(close_output.is_stderr ? Channel::kStderr : Channel::kStdout);
    } else if (DecodeRecord(message, file)) {
      ServeFileRequest(context, file, transfer);
    }
  }
}

std::string UsersShell() {
  const char* shell = std::getenv("SHELL");  // NOLINT(concurrency-mt-unsafe): the agent sets no variable.
  return shell != nullptr && *shell == '/' ? shell : "/bin/sh";
}

// It has no words if the run launches nothing.
AppCommand CommandOf(AppSpec app, const Scratch& scratch) {
  if (app.argv.empty()) return {};
  if (app.is_shell_command) app.argv.insert(app.argv.begin(), {UsersShell(), "-c"});
  return ResolveCommand(app, scratch);
}

Outcome ExecuteRun(const RunContext& context, const StartRequest& request, const Scratch& scratch) {
  try {
    Run run(context, request, CommandOf(request.app, scratch));
    return run.Execute();
  } catch (const std::exception& error) {
    Outcome outcome;
    outcome.problem = ExplainException(error);
    context.tree.KillAndReap();
    return outcome;
  }
}

// Returns only when the link closes, since the host pulls binaries from the recorder after the run.
void ServeRun(const Session& session, const StartRequest& request) {
  const bool is_remote = session.scratch.is_remote();
  UniqueFd tracers_in_use;
  if (is_remote && !request.tracer_dir.empty()) tracers_in_use = MarkInUse(request.tracer_dir);
  if (is_remote) RemoveOldAgents(session.scratch.private_dir());

  TargetFiles files;
  LinkOutput output(session.link);
  Recorder recorder(NativeUnwindTarget(), files, output);
  std::unique_ptr<StdioRelay> relay;
  if (is_remote) relay = std::make_unique<StdioRelay>(session.link);
  HostRequests requests;
  const RunContext context{requests, session.inherited, session.tree, session.link, recorder, relay.get()};

  std::thread listener(ListenDuringRun, context);
  const Outcome outcome = ExecuteRun(context, request, session.scratch);
  if (relay) relay->CloseAppEnds();
  session.link.Send(Channel::kRecords, "");  // An empty frame ends the stream.
  session.link.SendControl(outcome);
  listener.join();
}

void ServeRequest(const Session& session, const std::string& message) {
  Link& link = session.link;
  ClockRequest clock;
  TryGroupsRequest groups;
  HashRequest hash;
  ProbeRequest probe;
  InspectRequest inspect;
  ReuseRequest reuse;
  UploadRequest upload;
  StartRequest start;
  if (DecodeRecord(message, clock)) {
    link.SendControl(ClockRequest{NowNs()});
  } else if (DecodeRecord(message, groups)) {
    link.SendControl(TryEventGroups(groups.groups));
  } else if (DecodeRecord(message, hash)) {
    AppInfo info;
    info.identity = HashOfFiles(hash.paths);
    link.SendControl(info);
  } else if (DecodeRecord(message, probe)) {
    TargetInfo info = ProbeTarget(session.scratch);
    ProbeUserSampling(info);
    link.SendControl(info);
  } else if (DecodeRecord(message, inspect)) {
    link.SendControl(InspectApp(inspect.app, session.scratch));
  } else if (DecodeRecord(message, reuse)) {
    link.SendControl(ReuseReply{session.scratch.Reuse(reuse.upload, reuse.hash)});
  } else if (DecodeRecord(message, upload)) {
    Outcome outcome;
    outcome.problem = session.scratch.Receive(upload, link);
    link.SendControl(outcome);
  } else if (DecodeRecord(message, start)) {
    ServeRun(session, start);
  }
}

}  // namespace

void ServeHost(Link& link, const InheritedState& inherited, ProcessTree& tree, const Scratch& scratch) {
  UniqueFd agent_in_use;
  if (scratch.is_remote()) agent_in_use = MarkInUse("/proc/self/exe");

  const Session session{link, inherited, tree, scratch};
  std::string message;
  while (link.Receive(Channel::kControl, message)) ServeRequest(session, message);
}

}  // namespace xprof
