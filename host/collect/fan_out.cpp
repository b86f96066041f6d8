#include "host/collect/fan_out.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "host/collect/stream_file.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr size_t kMostTargets = 256;

struct Member {
  unsigned number;
  TargetOptions target;
  std::optional<TargetRun> run;
  std::optional<Error> failure;
};

// For each that has not failed, all at once. Returns the first failure if none is left.
std::optional<Error> ForEach(std::deque<Member>& members, const std::function<void(Member&)>& step) {
  const auto attempt = [&](Member& member) {
    try {
      if (!member.failure) step(member);
    } catch (const Error& error) {
      member.failure = error;
    } catch (const std::system_error& error) {
      if (!IsOutOfTasks(error)) throw;
      member.failure = Error(OutOfTasks().what, OutOfTasks().remedy);
    }
  };
  std::vector<std::future<void>> others;
  for (size_t index = 1; index < members.size(); ++index) {
    try {
      others.push_back(std::async(std::launch::async, attempt, std::ref(members[index])));
    } catch (const std::system_error&) {
      if (!members[index].failure) members[index].failure = Error(OutOfTasks().what, OutOfTasks().remedy);
    }
  }
  attempt(members[0]);
  for (std::future<void>& other : others) other.get();
  return std::ranges::all_of(members, [](const Member& member) { return member.failure.has_value(); })
             ? members[0].failure
             : std::nullopt;
}

}  // namespace

ResultDir CollectOnTargets(const TargetOptions& targets, const CollectionPlan& plan, ImageStore& store,
                           const std::function<ResultDir()>& make_result) {
  std::deque<Member> members;
  for (const std::string& name : Split(targets.name + ",", ',')) {
    members.emplace_back().target = targets;
    members.back().number = static_cast<unsigned>(members.size() - 1);
    members.back().target.name = name;
  }
  if (members.size() > kMostTargets)
    throw UsageError("there are more than 256 targets", "start xprof on each through your MPI launcher");

  const auto prepare = [&](Member& member) {
    CollectionPlan own = plan;
    own.takes_input = member.number == 0;
    if (members.size() > 1) own.request.host_name = member.target.name;
    TargetRun& run = member.run.emplace(member.target, own, store);
    if (members.size() > 1) run.AlignClock();
  };
  if (const std::optional<Error> failure = ForEach(members, prepare)) throw Error(*failure);
  ResultDir result = make_result();
  const auto execute = [&](Member& member) {
    if (member.run) member.run->Execute(result, member.number);
  };
  if (const std::optional<Error> failure = ForEach(members, execute)) {
    result.Discard();
    throw Error(*failure);
  }
  for (const Member& member : members) {
    if (!member.failure) continue;
    unlink(result.StreamPath(member.number).c_str());  // An app that never started has nothing worth keeping.
    StreamFile(result.StreamPath(member.number))
        .AppendWarning(fmt::format("{} was not profiled: {}; {}.", member.target.name, member.failure->what(),
                                   member.failure->remedy()));
  }
  return result;
}

}  // namespace xprof
