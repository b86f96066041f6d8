#include "host/collect/job.h"

#include <sys/socket.h>

#include <algorithm>

#include "host/base/files.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"
#include "target/base/unix_socket.h"

namespace xprof {
namespace {

// MPICH's launcher puts no job id into the environment. But its proxy holds the other end of PMI_FD, and on
// every host has the launcher's address among its arguments.
std::string HydraAddress() {
  const std::string fd = Environment("PMI_FD");
  if (fd.empty()) return {};
  const ucred peer = PeerOf(static_cast<int>(std::strtol(fd.c_str(), nullptr, 10)));
  const std::string end(1, '\0');
  return Between(ReadSmallFile("/proc/" + std::to_string(peer.pid) + "/cmdline"), "--control-port" + end,
                 end);
}

// Slurm's step comes last: under mpirun, only the ranks on other hosts are in one.
std::string JobKey() {
  std::string key;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                           "OMPI_MCA_orte_precondition_transports", "I_MPI_HYDRA_UUID", "PMI_JOBID"})
    key += Environment(name);
  if (key.empty()) key = HydraAddress();
  if (key.empty()) key = Environment("SLURM_STEP_ID");
  return ContentHash(MemorySource(Environment("SLURM_JOB_ID") + "." + key)).substr(0, 12);
}

}  // namespace

std::optional<MpiJob> FindMpiJob() {
  const Rank rank = OwnRank();
  return rank.number < 0 || rank.count == 1 ? std::nullopt : std::optional(MpiJob{rank, JobKey()});
}

std::string WithJobId(std::string pattern) {
  constexpr std::string_view kField = "{jobid}";
  if (pattern.find(kField) == std::string::npos) return pattern;
  std::string id;
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"})
    id = id.empty() ? Environment(name) : id;
  if (id.empty() && OwnRank().number < 0)
    throw UsageError("{jobid} has no value outside a batch or MPI job",
                     "number the results with @@@ instead");
  if (id.empty()) id = JobKey();
  std::ranges::replace_if(
      id, [](char letter) { return letter == '/' || letter == '{'; }, '_');
  for (size_t at = 0; (at = pattern.find(kField)) != std::string::npos;)
    pattern.replace(at, kField.size(), id);
  return pattern;
}

}  // namespace xprof
