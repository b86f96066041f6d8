#include "target/system/program_rights.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <vector>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The columns of "Uid" and "Gid" in a status file.
enum IdColumn : size_t { kRealId, kEffectiveId, kSavedId };

unsigned long IdOf(const std::string& status, const char* name, IdColumn column) {
  const std::vector<std::string> ids = Split(FieldOf(status, name), '\t');
  return column < ids.size() ? std::strtoul(ids[column].c_str(), nullptr, 10) : 0;
}

bool HasCapabilities(const std::string& status) {
  return std::strtoull(FieldOf(status, "CapPrm").c_str(), nullptr, 16) != 0;
}

bool HoldsGainedRights(const std::string& status) {
  for (const char* name : {"Uid", "Gid"}) {
    if (IdOf(status, name, kSavedId) != IdOf(status, name, kRealId)) return true;
  }
  return geteuid() != 0 && HasCapabilities(status);
}

bool OffersMoreRights(const std::string& path, const std::string& status) {
  struct stat file {};
  struct statvfs mount {};
  if (stat(path.c_str(), &file) != 0 || statvfs(path.c_str(), &mount) != 0) return false;
  if ((mount.f_flag & ST_NOSUID) != 0) return false;
  if ((file.st_mode & S_ISUID) != 0 && file.st_uid != IdOf(status, "Uid", kEffectiveId)) return true;
  const bool is_setgid = (file.st_mode & S_ISGID) != 0 && (file.st_mode & S_IXGRP) != 0;
  if (is_setgid && file.st_gid != IdOf(status, "Gid", kEffectiveId)) return true;
  return !HasCapabilities(status) && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
}

// The link to a hidden program cannot be followed, so this looks where its parent would have.
std::string LocateProgram(pid_t pid, const std::string& status) {
  std::string link = ProcPath(pid, "exe");
  if (access(link.c_str(), F_OK) == 0) return link;
  const std::vector<std::string> words = Split(ReadSmallFile(ProcPath(pid, "cmdline")), '\0');
  if (words.empty()) return {};
  const std::string& name = words[0];
  if (StartsWith(name, "/")) return name;
  const auto parent = static_cast<pid_t>(std::strtol(FieldOf(status, "PPid").c_str(), nullptr, 10));
  if (Contains(name, "/")) return ProcPath(parent, "cwd/" + name);
  const std::string end(1, '\0');
  const std::string environment = end + ReadSmallFile(ProcPath(parent, "environ"));
  for (std::string path : Split(Between(environment, end + "PATH=", end), ':')) {
    path += "/" + name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace

bool WasDeniedRights(TaskId task) {
  const std::string status = ReadSmallFile(TaskPath(task, "status"));
  return !status.empty() && OffersMoreRights(LocateProgram(static_cast<pid_t>(task.pid), status), status);
}

GapCause WhyHidden(uint32_t pid) {
  const auto id = static_cast<pid_t>(pid);
  const std::string status = ReadSmallFile(ProcPath(id, "status"));
  if (status.empty()) return GapCause::kUnknown;
  if (HoldsGainedRights(status)) return GapCause::kGainsRights;
  const std::string path = LocateProgram(id, status);
  if (!path.empty() && access(path.c_str(), R_OK) != 0 && errno == EACCES) return GapCause::kUnreadable;
  if (OffersMoreRights(path, status)) return GapCause::kGainsRights;  // And has dropped them already.
  const bool is_hidden = access(ProcPath(id, "exe").c_str(), F_OK) != 0 && errno == EACCES;
  return is_hidden ? GapCause::kUnreadable : GapCause::kUnknown;
}

}  // namespace xprof
