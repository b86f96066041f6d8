// Whether every rank of an MPI job was sampled.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool IsMpiLauncherName(const std::string& program) {
  return program.starts_with("mpirun") || program.starts_with("mpiexec") || program == "orterun" ||
         program == "srun";
}

}  // namespace

// This is about one xprof around the launcher, which sees only the ranks on its own host.
void CheckRanks(const Profile& profile, Findings& findings) {
  if (profile.streams.size() != 1) return;
  const StreamRecord& run = profile.streams[0].description;
  if (run.rank >= 0 || run.command.empty()) return;

  uint32_t job_size = 0;
  for (const ProcessRecord& process : profile.processes) job_size = std::max(job_size, process.rank_count);
  const size_t seen = profile.Ranks().size();
  const std::string program = BaseName(run.command[0]);
  const bool is_launcher = IsMpiLauncherName(program);
  const bool misses_ranks = seen < job_size || (is_launcher && seen == 0);
  if (!misses_ranks) return;

  const std::string how_many = seen == 0 ? "No" : fmt::format("Only {} of {}", seen, job_size);
  findings.push_back(Warning(
      fmt::format("{} ranks were sampled; the others ran on other hosts, or ended too soon. To get all, "
                  "put xprof inside the launcher: '{} ... xprof -collect hotspots -r NAME -- app'.",
                  how_many, is_launcher ? program : "mpirun")));
}

}  // namespace xprof
