#include "target/agent/session.h"

#include <future>
#include <system_error>

#include "drivers/files/target_files.h"
#include "drivers/perf_event/pmus.h"
#include "target/agent/launch_diagnosis.h"
#include "target/agent/machine_probe.h"
#include "target/agent/old_agents.h"
#include "target/agent/run.h"
#include "target/base/content_hash.h"
#include "target/base/failure.h"
#include "target/link/file_transfer.h"

namespace xprof {
namespace {

class LinkOutput final : public ChunkOutput {
 public:
  explicit LinkOutput(Link& link) : link_(link) {}
  void Put(std::string chunk) override { link_.Send(Channel::kRecords, std::move(chunk)); }
  size_t BacklogBytes() const override { return link_.Backlog(Channel::kRecords); }

 private:
  Link& link_;
};

AppInfo Inspect(const AppSpec& app, const Scratch& scratch) {
  const AppCommand command = ResolveCommand(app, scratch);
  AppInfo info{command.path, "", ""};
  if (app.uploaded) {
    info.missing_library = AskLoader(command).missing_library;
  } else if (const auto file = FileSource::Open(command.path)) {
    info.identity = IdentityOf(*file);
  }
  return info;
}

void SendImage(const RunContext& context, uint32_t image) {
  std::shared_ptr<const ByteSource> bytes = context.recorder.ImageBytes(image);
  if (!bytes) bytes = std::make_shared<MemorySource>(image == kKernelImage ? ReadKernelSymbols() : "");
  SendFile(context.link, *bytes);
  context.recorder.OnImageSent(image);
}

// The host asks for one file at a time, and signals must not wait behind it.
void ServeDuringRun(const RunContext& context) {
  std::future<void> transfer;
  for (std::string message; context.link.Receive(Channel::kControl, message);) {
    CloseOutputRequest close_output;
    FileRequest file;
    PassToRun(context, message);
    if (DecodeRecord(message, close_output) && context.relay != nullptr)
      context.relay->CloseOutput(close_output.is_stderr);
    if (!DecodeRecord(message, file)) continue;
    if (file.is_declined) {
      context.recorder.OnImageDeclined(file.image);
      continue;
    }
    try {
      transfer = std::async(std::launch::async, SendImage, context, file.image);
    } catch (const std::system_error&) {  // This user may start no more threads.
      SendImage(context, file.image);
    }
  }
}

AppSpec WithShell(AppSpec app) {
  const char* shell = std::getenv("SHELL");
  if (app.is_shell_command)
    app.argv.insert(app.argv.begin(), {shell != nullptr && *shell == '/' ? shell : "/bin/sh", "-c"});
  return app;
}

void RunApp(const StartRequest& request, Link& link, bool is_remote, const InheritedState& inherited,
            ProcessTree& tree, const Scratch& scratch) {
  const bool has_deployed_tracers = is_remote && !request.tracer_dir.empty();
  const UniqueFd tracers = has_deployed_tracers ? MarkInUse(request.tracer_dir) : UniqueFd();
  if (is_remote) RemoveOldAgents(scratch.private_dir());
  TargetFiles files;
  LinkOutput output(link);
  Recorder recorder(NativeUnwindTarget(), files, output);
  const std::unique_ptr<StdioRelay> relay = is_remote ? std::make_unique<StdioRelay>(link) : nullptr;
  Orders orders;
  const RunContext context{orders, inherited, tree, link, recorder, relay.get()};
  std::thread control(ServeDuringRun, context);
  Outcome outcome;
  try {
    outcome = Run(context, request,
                  request.app.argv.empty() ? AppCommand() : ResolveCommand(WithShell(request.app), scratch))
                  .Execute();
  } catch (const std::exception& error) {
    outcome.problem = ExplainException(error);
    tree.KillAndReap();
  }
  if (relay) relay->CloseAppEnds();
  link.Send(Channel::kRecords, "");
  link.SendControl(outcome);
  control.join();
}

}  // namespace

void ServeHost(Link& link, bool is_remote, const InheritedState& inherited, ProcessTree& tree,
               const Scratch& scratch) {
  const UniqueFd agent = is_remote ? MarkInUse("/proc/self/exe") : UniqueFd();
  for (std::string message; link.Receive(Channel::kControl, message);) {
    ProbeRequest probe;
    InspectRequest inspect;
    UploadRequest upload;
    StartRequest start;
    HashRequest hash;
    TryGroupsRequest groups;
    ClockRequest clock;
    if (DecodeRecord(message, clock)) link.SendControl(ClockRequest{NowNs(CLOCK_REALTIME)});
    if (DecodeRecord(message, groups)) link.SendControl(JudgeGroups(groups.groups));
    if (DecodeRecord(message, hash)) link.SendControl(AppInfo{"", HashOfFiles(hash.paths), ""});
    if (DecodeRecord(message, probe)) link.SendControl(ProbeTarget(scratch));
    if (DecodeRecord(message, inspect)) link.SendControl(Inspect(inspect.app, scratch));
    if (DecodeRecord(message, upload)) link.SendControl(Outcome{scratch.Receive(upload, link), false});
    if (DecodeRecord(message, start)) RunApp(start, link, is_remote, inherited, tree, scratch);
  }
}

}  // namespace xprof
