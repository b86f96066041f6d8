#include "target/agent/launch.h"

#include <fcntl.h>

#include <string>
#include <utility>
#include <vector>

#include "drivers/user/user_driver.h"
#include "target/agent/driver_choice.h"
#include "target/base/text.h"

namespace xprof {
namespace {

Problem JoinProblems(const std::vector<Problem>& problems) {
  std::vector<std::string> causes;
  std::vector<std::string> remedies;
  for (const Problem& problem : problems) {
    causes.push_back(problem.what);
    remedies.push_back(problem.remedy);
  }
  return {Join(causes, ", and "), Join(remedies, "; or ")};
}

}  // namespace

Result<Launch> LaunchUnderBestDriver(const StartRequest& request, const AppCommand& command,
                                     pid_t running_pid, const InheritedState& inherited,
                                     const StdioRelay* relay, SampleSink& sink) {
  UniqueFd null_device;
  if (request.app.is_silent) null_device.Reset(open("/dev/null", O_RDWR | O_CLOEXEC));
  StandardStreams streams = kAgentsOwnStreams;
  if (null_device) {
    streams.fill(null_device.get());
  } else if (relay != nullptr) {
    streams = relay->AppEnds();
  }

  Launch launch;
  std::vector<Problem> problems;
  for (DriverCandidate& candidate : ChooseDrivers(request, sink)) {
    // The child is prepared for one driver, and a failed probe may have left its mark, so each gets a new
    // one.
    launch.app.reset();
    if (!command.argv.empty()) {
      launch.app = std::make_unique<AppProcess>(command, inherited, *candidate.driver, streams);
    }

    const Problem refusal = candidate.driver->Probe(launch.app ? launch.app->pid() : running_pid);
    if (refusal.failed()) {
      problems.push_back(refusal);
      continue;
    }
    if (candidate.why_not_better.failed()) problems.push_back(candidate.why_not_better);
    launch.driver = std::move(candidate.driver);
    break;
  }

  const Problem all = JoinProblems(problems);
  if (!launch.driver) return Problem{"nothing can sample here: " + all.what, all.remedy};
  launch.why_not_better = all;
  return {std::move(launch)};
}

Result<Launch> FollowUser(const StartRequest& request, Recorder& recorder) {
  Launch launch;
  launch.driver =
      std::make_unique<UserDriver>(SamplingRequestOf(request), recorder.samples(), recorder.traces());
  const Problem problem = launch.driver->Probe(/*pid=*/0);
  if (problem.failed()) return problem;
  return {std::move(launch)};
}

}  // namespace xprof
