// The xprof command: parses its arguments, runs one action, and turns errors into messages and exit codes.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/parser.h"
#include "host/cli/roomy_stack.h"
#include "host/pmu/pfm_tables.h"
#include "target/arch/host_decoder.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Otherwise a file of ours would get the descriptor of a closed stream, and with it our messages.
void FillClosedStandardStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const bool is_closed = fcntl(fd, F_GETFD) < 0;
    if (is_closed) open("/dev/null", O_RDONLY);
  }
}

// A write to a closed pipe or past the limit on file size should fail, and not kill us. The app inherits an
// ignored signal but not a handler, so it gets each of these signals as xprof's caller left it.
void SurviveFailedWrites() {
  const auto do_nothing = [](int /*number*/) {};
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    const sighandler_t previous = signal(number, do_nothing);
    if (previous == SIG_IGN) signal(number, SIG_IGN);
  }
}

bool MayNameEvents(const Command& command) {
  if (command.action == Action::kCollect) return command.plan.events.any();
  return ActionSet{Action::kSelfTest, Action::kTargetInfo, Action::kListEvents}.Contains(command.action);
}

int RunAction(Command command) {
  // This changes the environment, so it must come before any thread is started.
  if (MayNameEvents(command)) LoadPfmTables();

  switch (command.action) {
    case Action::kCollect:
      return CollectAction(std::move(command));
    case Action::kImport:
      return ImportAction(command);
    case Action::kMerge:
      return MergeAction(command);
    case Action::kReport:
      return ExitCodeOf(ReportAction(command));
    case Action::kFinalize:
      return ExitCodeOf(FinalizeAction(command));
    case Action::kControl:
      return ExitCodeOf(ControlAction(command));
    case Action::kArchive:
      return ExitCodeOf(ArchiveAction(command));
    case Action::kSelfTest:
      return ExitCodeOf(SelfTestAction(command));
    case Action::kTargetInfo:
      return ExitCodeOf(TargetInfoAction(command));
    case Action::kListEvents:
      return ExitCodeOf(ListEventsAction(command));
    case Action::kVersion:
      return ExitCodeOf(VersionAction());
    case Action::kHelp:
      break;
  }
  return ExitCodeOf(HelpAction(command));
}

Error ExplainUnexpected(const std::exception& error) {
  if (IsOutOfTasks(error)) return {OutOfTasks().what, OutOfTasks().remedy};
  return {error.what(),
          "check this machine's limits with 'ulimit -a'; if they are ample, this is a bug in xprof"};
}

// Returns the exit code.
int TellUserAbout(const Error& error) {
  if (!error.choices_asked_for().empty()) {
    WriteAll(STDOUT_FILENO, Join(error.choices_asked_for(), "\n") + "\n");
    return ExitCodeOf(ExitStatus::kOk);
  }
  ShowError(error);
  return ExitCodeOf(error.status());
}

int Main(const std::vector<std::string>& arguments) {
  GiveThreadsRoomyStacks();
  FillClosedStandardStreams();
  SurviveFailedWrites();
  try {
    return RunAction(ParseCommand(arguments));
  } catch (const Error& error) {
    return TellUserAbout(error);
  } catch (const MissingPlugin& error) {
    return TellUserAbout(Error(std::string("cannot load the disassembler for this code: ") + error.what(),
                               "install xprof again, with the whole of its libexec folder"));
  } catch (const std::bad_alloc&) {
    return TellUserAbout(Error("out of memory", "raise 'ulimit -v', or use a machine with more"));
  } catch (const std::exception& error) {
    return TellUserAbout(ExplainUnexpected(error));
  }
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): Main catches all that we throw.
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  int exit_code = 0;
  xprof::CallOnRoomyStack([&] { exit_code = xprof::Main(arguments); });
  return exit_code;
}
