#include <fcntl.h>

#include <csignal>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/cli/parser.h"
#include "host/cli/roomy_stack.h"
#include "host/pmu/pfm_tables.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void PrepareProcess() {
  GiveThreadsRoomyStacks();
  // No file of ours may take the place of a closed standard stream.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // Such a write should fail, not kill us. A handler, unlike SIG_IGN, does not pass on to the app.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (signal(number, [](int) {}) == SIG_IGN) (void)signal(number, SIG_IGN);
  }
}

bool MayNameEvents(const Command& command) {
  if (command.action == kCollect) return command.plan.events.any();
  return command.action == kSelfTest || command.action == kTargetInfo || command.action == kListEvents;
}

Error ExplainUnexpected(const std::exception& error) {
  if (IsOutOfTasks(error)) return {OutOfTasks().what, OutOfTasks().remedy};
  return {error.what(),
          "check this machine's limits with 'ulimit -a'; if they are ample, this is a bug in xprof"};
}

int Execute(Command command) {
  if (MayNameEvents(command)) LoadPfmTables();
  switch (command.action) {
    case kCollect:
      return CollectAction(command);
    case kReport:
      return ReportAction(command);
    case kFinalize:
      return FinalizeAction(command);
    case kControl:
      return ControlAction(command);
    case kImport:
      return ImportAction(command);
    case kArchive:
      return ArchiveAction(command);
    case kSelfTest:
      return SelfTestAction(command);
    case kTargetInfo:
      return TargetInfoAction(command);
    case kListEvents:
      return ListEventsAction(command);
    default:
      return HelpAction(command);
  }
}

int Main(const std::vector<std::string>& arguments) {
  PrepareProcess();
  try {
    return Execute(ParseCommand(arguments));
  } catch (const ChoicesWanted& choices) {
    WriteAll(STDOUT_FILENO, Join(choices.names, "\n") + "\n");
    return 0;
  } catch (const ReaderGone&) {
    return 0;
  } catch (const Error& error) {
    ShowError(error);
    return static_cast<int>(error.status());
  } catch (const std::bad_alloc&) {
    ShowError({"out of memory", "raise 'ulimit -v', or use a machine with more"});
  } catch (const std::exception& error) {
    ShowError(ExplainUnexpected(error));
  }
  return static_cast<int>(ExitStatus::kFailed);
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  int status = 0;
  xprof::CallOnRoomyStack([&] { status = xprof::Main({argv + 1, argv + argc}); });
  return status;
}
