#include "host/collect/job.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "host/base/files.h"
#include "host/collect/pals.h"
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

std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    std::string value = Environment(name);
    if (!value.empty()) return value;
  }
  return {};
}

std::string BatchJobId() { return FirstVariable({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}); }

// Only the innermost launcher's id is the same for all ranks. An MPI library's launcher may use the batch
// system to reach the other hosts, and not its own. Or it uses ssh, and the others then lack the batch job's
// id.
std::string LaunchId() {
  if (!Environment("OMPI_COMM_WORLD_RANK").empty()) {
    std::string id = Environment("PMIX_NAMESPACE") + Environment("OMPI_MCA_ess_base_jobid") +
                     Environment("OMPI_MCA_orte_precondition_transports");
    if (!id.empty()) return id;
  }

  // Intel's launcher, and MVAPICH's mpirun_rsh.
  std::string id = FirstVariable({"I_MPI_HYDRA_UUID", "MPIRUN_ID"});
  if (id.empty()) id = HydraAddress();
  if (!id.empty()) return id;

  // Some of these are unique only within a batch job. Flux numbers its jobs anew in each instance.
  const std::string step = FirstVariable(
      {"FLUX_JOB_ID", "PMIX_NAMESPACE", "PALS_APID", "ALPS_APP_ID", "PMI_JOBID", "SLURM_STEP_ID"});
  return BatchJobId() + Environment("FLUX_ENCLOSING_ID") + "." + step;
}

std::string JobKey() {
  constexpr size_t kKeyDigits = 12;
  return ContentHash(MemorySource(LaunchId())).substr(0, kKeyDigits);
}

std::string JobId() {
  std::string id = BatchJobId();
  // The script of 'flux batch' has only the enclosing id.
  if (id.empty()) id = FirstVariable({"FLUX_JOB_ID", "FLUX_ENCLOSING_ID", "PALS_APID", "ALPS_APP_ID"});
  if (!id.empty()) return id;

  if (OwnRank().number < 0) {
    throw UsageError("{jobid} has no value outside a batch or MPI job",
                     "number the results with @@@ instead");
  }
  return JobKey();
}

// Zero unless it is PALS that has started this rank, and not just the launcher that did.
uint32_t RankCountFromPals(const Rank& rank) {
  if (Environment("PALS_RANKID") != std::to_string(rank.number)) return 0;
  const auto file = FileSource::Open(Environment("PALS_APINFO"));
  const uint32_t count = file ? RankCountInApinfo(*file) : 0;
  return rank.number < count ? count : 0;
}

}  // namespace

std::optional<MpiJob> FindMpiJob() {
  Rank rank = OwnRank();
  if (rank.count == 0) rank.count = RankCountFromPals(rank);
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
