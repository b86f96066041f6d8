// Whether every rank of an MPI job was sampled.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "target/base/text.h"

namespace xprof {

void CheckRanks(const Profile& profile, Findings& findings) {
  if (profile.streams.size() != 1 || profile.streams[0].description.rank >= 0 ||
      profile.streams[0].description.command.empty())
    return;
  const std::string launcher = BaseName(profile.streams[0].description.command[0]);
  const bool is_launcher = launcher.starts_with("mpirun") || launcher.starts_with("mpiexec") ||
                           launcher == "orterun" || launcher == "srun";
  uint32_t count = 0;
  for (const ProcessRecord& process : profile.processes) count = std::max(count, process.rank_count);
  const size_t seen = profile.Ranks().size();
  if (seen >= count && (seen > 0 || !is_launcher)) return;
  findings.push_back(Warning(fmt::format(
      "{} ranks were sampled; the others ran on other hosts, or ended too soon. To get all, put xprof inside "
      "the launcher: "
      "'{} ... xprof -collect hotspots -r NAME -- app'.",
      seen == 0 ? "No" : fmt::format("Only {} of {}", seen, count), is_launcher ? launcher : "mpirun")));
}

}  // namespace xprof
