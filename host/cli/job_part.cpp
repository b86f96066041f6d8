#include "host/cli/job_part.h"

#include <fmt/format.h>

#include "host/base/console.h"
#include "host/collect/job.h"
#include "host/result/manifest.h"

namespace xprof {
namespace {

bool IsResultOfAJob(const fs::path& directory) {
  return PathExists(directory / kManifestName) && !ReadManifest(directory).job.empty();
}

Filter FilterForJobPart(const std::string& suffix) {
  const bool is_rank = suffix.find_first_not_of("0123456789") == std::string::npos;
  return {.dimension = &GetDimension(is_rank ? DimensionId::kRank : DimensionId::kHost), .value = suffix};
}

}  // namespace

// Two results would need a filter each, and a comparison has one for both.
void ResolveJobPart(Command& command) {
  if (command.results.size() != 1) return;
  const std::string name = WithJobId(command.results.front());
  if (PathExists(command.user_data_dir / name)) return;

  // Both the job's name and the host's may have dots of their own.
  for (fs::path job = name; job.has_extension();) {
    job.replace_extension();
    const std::string suffix = name.substr(job.string().size() + 1);
    if (suffix.empty() || !IsResultOfAJob(command.user_data_dir / job)) continue;

    const Filter filter = FilterForJobPart(suffix);
    Say(fmt::format("{} is the part of {} with {}={}; an MPI job has one result.", name, job.string(),
                    filter.dimension->name, suffix));
    command.results.front() = job.string();
    command.selection.filters.push_back(filter);
    return;
  }
}

}  // namespace xprof
