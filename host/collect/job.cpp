#include "host/collect/job.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "host/base/files.h"
#include "host/collect/process_family.h"
#include "target/base/content_hash.h"
#include "target/base/unix_socket.h"

namespace xprof {
namespace {

// MPICH's launcher puts no job id into the environment. But its proxy holds the other end of PMI_FD, and on
// every host has the launcher's address among its arguments.
std::string HydraAddress() {
  const std::string fd = Environment("PMI_FD");
  if (fd.empty()) return {};

  const ucred proxy = PeerOf(static_cast<int>(std::strtol(fd.c_str(), nullptr, 10)));
  const std::vector<std::string> arguments = ArgumentsOfProcess(proxy.pid);
  for (size_t index = 0; index + 1 < arguments.size(); ++index) {
    if (arguments[index] == "--control-port") return arguments[index + 1];
  }
  return {};
}

std::string JobKey() {
  constexpr size_t kKeyDigits = 12;

  std::string launch;
  for (const char* name : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                           "OMPI_MCA_orte_precondition_transports", "I_MPI_HYDRA_UUID", "PMI_JOBID"}) {
    launch += Environment(name);
  }
  if (launch.empty()) launch = HydraAddress();
  // Slurm's step comes last: under mpirun, only the ranks on other hosts are in one.
  if (launch.empty()) launch = Environment("SLURM_STEP_ID");

  return ContentHash(MemorySource(Environment("SLURM_JOB_ID") + "." + launch)).substr(0, kKeyDigits);
}

std::string JobId() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    std::string id = Environment(name);
    if (!id.empty()) return id;
  }
  if (OwnRank().number < 0) {
    throw UsageError("{jobid} has no value outside a batch or MPI job",
                     "number the results with @@@ instead");
  }
  return JobKey();
}

}  // namespace

std::optional<MpiJob> FindMpiJob() {
  const Rank rank = OwnRank();
  if (rank.number < 0 || rank.count == 1) return std::nullopt;
  return MpiJob{rank, JobKey()};
}

std::string WithJobId(std::string pattern) {
  constexpr std::string_view kField = "{jobid}";
  size_t position = pattern.find(kField);
  if (position == std::string::npos) return pattern;

  // The id must neither name another directory nor bring in a field of its own.
  std::string id = JobId();
  std::ranges::replace(id, '/', '_');
  std::ranges::replace(id, '{', '_');

  while (position != std::string::npos) {
    pattern.replace(position, kField.size(), id);
    position = pattern.find(kField, position + id.size());
  }
  return pattern;
}

}  // namespace xprof
