#include "host/collect/fan_out.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <optional>
#include <system_error>

#include "host/collect/stream_file.h"
#include "target/base/check.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// How far one member has come. During a step, only that member's thread touches it.
struct MemberProgress {
  MemberProgress(const CollectionMember& its_member, unsigned its_number)
      : member(its_member), number(its_number) {}

  const CollectionMember& member;
  const unsigned number;  // It names the member's streams.
  std::optional<TargetRun> run;
  std::optional<Error> failure;
};

using MemberStep = std::function<void(MemberProgress&)>;

Error OutOfTasksError() {
  const Problem problem = OutOfTasks();
  return {problem.what, problem.remedy};
}

void AttemptStep(const MemberStep& step, MemberProgress& progress) {
  if (progress.failure) return;
  try {
    step(progress);
  } catch (const Error& error) {
    progress.failure = error;
  } catch (const std::system_error& error) {
    if (!IsOutOfTasks(error)) throw;
    progress.failure = OutOfTasksError();
  }
}

// Takes the step at once for all members that have not failed. The first member has the calling thread.
void AttemptStepForAll(const MemberStep& step, std::deque<MemberProgress>& all) {
  std::vector<std::future<void>> others;
  for (size_t index = 1; index < all.size(); ++index) {
    MemberProgress& progress = all[index];
    try {
      others.push_back(std::async(std::launch::async, AttemptStep, std::cref(step), std::ref(progress)));
    } catch (const std::system_error&) {
      if (!progress.failure) progress.failure = OutOfTasksError();
    }
  }
  AttemptStep(step, all.front());
  for (std::future<void>& other : others) other.get();
}

// The first member's failure, if no member is left.
std::optional<Error> TotalFailure(const std::deque<MemberProgress>& all) {
  for (const MemberProgress& progress : all) {
    if (!progress.failure) return std::nullopt;
  }
  return all.front().failure;
}

}  // namespace

// A stream that holds just a warning marks the result as incomplete.
void RecordFailedMember(const std::string& name, const Error& failure, const fs::path& stream) {
  unlink(stream.c_str());  // An app that never started has nothing worth keeping.
  StreamFile(stream).AppendWarning(fmt::format("{} was not profiled: {}.", name, failure.CauseAndRemedy()));
}

std::vector<CollectionMember> MembersWithOnePlan(const TargetOptions& targets, const CollectionPlan& plan) {
  constexpr size_t kMostTargets = 256;

  const std::vector<std::string> names = Split(targets.name + ",", ',');  // So that an empty name counts.
  if (names.size() > kMostTargets) {
    throw UsageError("there are more than 256 targets", "start xprof on each through your MPI launcher");
  }

  std::vector<CollectionMember> members;
  for (const std::string& name : names) {
    CollectionMember member{targets, plan};
    member.target.name = name;
    member.plan.takes_input = members.empty();
    // The targets' own host names may all be the same.
    if (names.size() > 1) member.plan.request.host_name = name;
    members.push_back(std::move(member));
  }
  return members;
}

ResultDir CollectOnMembers(const std::vector<CollectionMember>& members, ImageStore& store,
                           const std::function<ResultDir()>& make_result) {
  XPROF_CHECK(!members.empty());
  std::deque<MemberProgress> all;  // A TargetRun cannot move.
  for (const CollectionMember& member : members) all.emplace_back(member, static_cast<unsigned>(all.size()));

  const auto prepare = [&](MemberProgress& progress) {
    progress.run.emplace(progress.member.target, progress.member.plan, store);
  };
  AttemptStepForAll(prepare, all);
  if (const std::optional<Error> failure = TotalFailure(all)) throw Error(*failure);

  ResultDir result = make_result();
  const RunHooks hooks{.follows_clock = members.size() > 1};
  const auto execute = [&](MemberProgress& progress) {
    if (progress.run) progress.run->Execute(result, progress.number, hooks);
  };
  AttemptStepForAll(execute, all);
  if (const std::optional<Error> failure = TotalFailure(all)) {
    result.Discard();
    throw Error(*failure);
  }

  for (const MemberProgress& progress : all) {
    if (!progress.failure) continue;
    RecordFailedMember(progress.member.target.Label(), *progress.failure, result.StreamPath(progress.number));
  }
  return result;
}

}  // namespace xprof
