#include "target/agent/launch_diagnosis.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "target/arch/arch.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

ElfLayout LayoutOf(const std::string& path) {
  const auto file = FileSource::Open(path);
  return file ? ReadElfLayout(*file) : ElfLayout();
}

// ENOENT for a program that exists means that its dynamic loader or its interpreter does not.
Problem ExplainMissingInterpreter(const std::string& path) {
  const std::string loader = LayoutOf(path).interpreter;
  if (!loader.empty()) {
    return {"cannot start " + path + ": its dynamic loader " + loader + " is missing",
            "build it against the target's C library, or link it with -static"};
  }

  constexpr size_t kLongestFirstLine = 256;  // The kernel reads no more.
  const std::string line = Between(ReadSmallFile(path, kLongestFirstLine) + "\n", "#!", "\n");
  if (EndsWith(line, "\r")) {
    return {"cannot start " + path + ": its first line ends in a carriage return",
            "convert it with dos2unix"};
  }
  return {"cannot start " + path + ": its interpreter " + Trim(line) + " is missing",
          "install that interpreter, or correct the script's first line"};
}

Problem ExplainDenial(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    return {"cannot start " + path + ": it is a directory", "name the program inside it"};
  }

  struct statvfs volume {};
  if (statvfs(path.c_str(), &volume) == 0 && (volume.f_flag & ST_NOEXEC) != 0) {
    return {"cannot start " + path + ": its file system is mounted noexec", "copy it to another directory"};
  }
  return {"cannot start " + path + ": no permission to execute it",
          "run 'chmod +x' on it, and check its directories"};
}

// Runs `argv` in the environment and the directory of `command`, and returns its stdout and stderr.
std::string RunForOutput(const std::vector<std::string>& argv, const AppCommand& command) {
  constexpr size_t kLongestOutputBytes = size_t{1} << 20;
  const std::vector<char*> arguments = ExecArray(argv);
  const std::vector<char*> environment = ExecArray(command.environment);
  Pipe output;

  const pid_t pid = fork();
  if (pid == 0) {
    dup2(output.write_end.get(), STDOUT_FILENO);
    dup2(output.write_end.get(), STDERR_FILENO);
    if (command.working_dir.empty() || chdir(command.working_dir.c_str()) == 0) {
      execve(arguments[0], arguments.data(), environment.data());
    }
    _exit(EXIT_FAILURE);
  }

  output.write_end.Reset();
  std::string text = ReadToEnd(output.read_end.get(), kLongestOutputBytes);
  output.read_end.Reset();
  if (pid > 0) waitpid(pid, nullptr, /*options=*/0);
  return text;
}

// Empty if the loader has found them all.
std::string FindMissingLibrary(const std::string& output) {
  constexpr const char* kGlibcComplaint = "error while loading shared libraries: ";
  constexpr const char* kMuslComplaint = "Error loading shared library ";
  for (const char* complaint : {kGlibcComplaint, kMuslComplaint}) {
    std::string library = Between(output, complaint, ": ");
    if (!library.empty()) return library;
  }

  for (const std::string& line : Split(output, '\n')) {
    if (EndsWith(line, " => not found")) return Trim(line.substr(0, line.find(" => ")));
  }
  return {};
}

// The loader's last complaint about a symbol version; empty if it has none.
std::string FindMissingVersion(const std::string& output) {
  std::string complaint;
  for (const std::string& line : Split(output, '\n')) {
    if (Contains(line, ": version `") && Contains(line, "not found")) complaint = line;
  }
  return complaint;
}

}  // namespace

Problem ExplainMissingApp(const AppCommand& command) {
  const std::string& name = command.argv[0];
  if (Contains(name, "/")) return {"cannot start " + name + ": no such file", "check the path"};
  const bool is_here = !name.empty() && access(name.c_str(), X_OK) == 0;
  return {"cannot start '" + name + "': no such program in PATH",
          is_here ? "write ./" + name : "give its full path"};
}

Problem ExplainExecFailure(const AppCommand& command, int error) {
  if (error == ENOENT) return ExplainMissingInterpreter(command.path);
  if (error == EACCES) return ExplainDenial(command.path);
  return {"cannot start " + command.path + ": " + ErrnoText(error), "check that it runs without xprof"};
}

Problem CheckArchitecture(const AppCommand& command) {
  const uint16_t machine = LayoutOf(command.path).machine;
  const uint16_t own = LayoutOf("/proc/self/exe").machine;
  if (machine == EM_NONE || own == EM_NONE) return {};  // One of them is no ELF file, or cannot be read.
  if (machine == own || machine == NativeArch().compat_machine.elf_machine) return {};
  return {"cannot start " + command.path + ": it is built for " + ArchitectureName(machine) +
              ", and the target is " + ArchitectureName(own),
          "rebuild it for " + ArchitectureName(own) + ", or name the right machine with -target"};
}

LoaderVerdict AskLoader(const AppCommand& command) {
  // Only glibc's and musl's loaders are known to take --list.
  const std::string loader = LayoutOf(command.path).interpreter;
  const std::string loader_name = BaseName(loader);
  if (!StartsWith(loader_name, "ld-") && !StartsWith(loader_name, "ld.")) return {};
  const std::string output = RunForOutput({loader, "--list", command.path}, command);

  LoaderVerdict verdict;
  verdict.missing_library = FindMissingLibrary(output);
  const std::string missing_version = FindMissingVersion(output);
  if (!verdict.missing_library.empty()) {
    verdict.problem = {
        "cannot start " + command.path + ": its library " + verdict.missing_library + " is missing",
        "install it, or name its directory with -env LD_LIBRARY_PATH=DIR"};
  } else if (!missing_version.empty()) {
    verdict.problem = {"cannot start " + missing_version,
                       "build it against the target's libraries, or link it with -static"};
  }
  return verdict;
}

}  // namespace xprof
