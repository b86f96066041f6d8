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

bool IsDenied(const std::string& path, int mode) {
  return access(path.c_str(), mode) != 0 && errno == EACCES;
}

bool HasCapabilities(const std::string& status) {
  return std::strtoull(FieldOf(status, "CapPrm").c_str(), nullptr, 16) != 0;
}

// The saved id keeps what the exec gave, even while the process acts as its real user.
bool HoldsGainedRights(const std::string& status) {
  for (const char* name : {"Uid", "Gid"}) {
    if (IdOf(status, name, kSavedId) != IdOf(status, name, kRealId)) return true;
  }
  return geteuid() != 0 && HasCapabilities(status);
}

// Whether running the file gives rights that the process with this status does not have.
bool OffersMoreRights(const std::string& path, const std::string& status) {
  struct stat file {};
  struct statvfs mount {};
  if (stat(path.c_str(), &file) != 0 || statvfs(path.c_str(), &mount) != 0) return false;
  if ((mount.f_flag & ST_NOSUID) != 0) return false;

  const bool is_setuid = (file.st_mode & S_ISUID) != 0;
  if (is_setuid && file.st_uid != IdOf(status, "Uid", kEffectiveId)) return true;
  const bool is_setgid = (file.st_mode & S_ISGID) != 0 && (file.st_mode & S_IXGRP) != 0;
  if (is_setgid && file.st_gid != IdOf(status, "Gid", kEffectiveId)) return true;
  if (HasCapabilities(status)) return false;
  const ssize_t capability_bytes =
      getxattr(path.c_str(), "security.capability", /*value=*/nullptr, /*size=*/0);
  return capability_bytes > 0;
}

// The path of a process's program, or an empty string. /proc/PID/exe of a hidden program cannot be followed,
// so then this searches for the program as the parent did when it started it.
std::string LocateProgram(pid_t pid, const std::string& status) {
  std::string link = ProcPath(pid, "exe");
  if (access(link.c_str(), F_OK) == 0) return link;
  const std::vector<std::string> words = Split(ReadSmallFile(ProcPath(pid, "cmdline")), '\0');
  if (words.empty()) return {};
  const std::string& name = words[0];
  if (StartsWith(name, "/")) return name;
  const auto parent = static_cast<pid_t>(std::strtol(FieldOf(status, "PPid").c_str(), nullptr, 10));
  if (Contains(name, "/")) return ProcPath(parent, "cwd/" + name);

  const std::string end(1, '\0');  // Of each variable.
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
  if (status.empty()) return false;
  const std::string path = LocateProgram(static_cast<pid_t>(task.pid), status);
  return OffersMoreRights(path, status);
}

GapCause WhyHidden(uint32_t pid) {
  const auto id = static_cast<pid_t>(pid);
  const std::string status = ReadSmallFile(ProcPath(id, "status"));
  if (status.empty()) return GapCause::kUnknown;
  if (HoldsGainedRights(status)) return GapCause::kGainsRights;
  const std::string path = LocateProgram(id, status);
  if (!path.empty() && IsDenied(path, R_OK)) return GapCause::kUnreadable;
  if (OffersMoreRights(path, status)) return GapCause::kGainsRights;  // And has dropped them already.
  const bool is_hidden = IsDenied(ProcPath(id, "exe"), F_OK);
  return is_hidden ? GapCause::kUnreadable : GapCause::kUnknown;
}

}  // namespace xprof
