#include "target/agent/launch_diagnosis.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <cerrno>

#include "target/base/text.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

ElfLayout LayoutOf(const std::string& path) {
  const auto file = FileSource::Open(path);
  return file ? ReadElfLayout(*file) : ElfLayout();
}

Problem ExplainMissingInterpreter(const std::string& path) {
  const std::string loader = LayoutOf(path).interpreter;
  if (!loader.empty()) {
    return {"cannot start " + path + ": its dynamic loader " + loader + " is missing",
            "build it against the target's C library, or link it with -static"};
  }
  const std::string line = Between(ReadSmallFile(path, 256) + "\n", "#!", "\n");
  if (EndsWith(line, "\r")) {
    return {"cannot start " + path + ": its first line ends in a carriage return",
            "convert it with dos2unix"};
  }
  return {"cannot start " + path + ": its interpreter " + Trim(line) + " is missing",
          "install that interpreter, or correct the script's first line"};
}

Problem ExplainDenial(const std::string& path) {
  struct stat status {};
  struct statvfs volume {};
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    return {"cannot start " + path + ": it is a directory", "name the program inside it"};
  }
  if (statvfs(path.c_str(), &volume) == 0 && (volume.f_flag & ST_NOEXEC) != 0) {
    return {"cannot start " + path + ": its file system is mounted noexec", "copy it to another directory"};
  }
  return {"cannot start " + path + ": no permission to execute it",
          "run 'chmod +x' on it, and check its directories"};
}

std::string RunForOutput(const std::vector<std::string>& argv, const AppCommand& command) {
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
    _exit(1);
  }
  output.write_end.Reset();
  std::string text = ReadToEnd(output.read_end.get(), size_t{1} << 20);
  output.read_end.Reset();
  if (pid > 0) waitpid(pid, nullptr, 0);
  return text;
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
  const bool is_32_bit_sibling = machine == (own == EM_X86_64 ? EM_386 : EM_ARM);
  if (machine == EM_NONE || own == EM_NONE || machine == own || is_32_bit_sibling) return {};
  return {"cannot start " + command.path + ": it is built for " + ArchitectureName(machine) +
              ", and the target is " + ArchitectureName(own),
          "rebuild it for " + ArchitectureName(own) + ", or name the right machine with -target"};
}

LoaderVerdict AskLoader(const AppCommand& command) {
  const std::string loader = LayoutOf(command.path).interpreter;
  // Only glibc's and musl's loaders are known to take --list.
  if (!StartsWith(BaseName(loader), "ld-") && !StartsWith(BaseName(loader), "ld.")) return {};
  const std::string output = RunForOutput({loader, "--list", command.path}, command);
  LoaderVerdict verdict;
  verdict.missing_library = Between(output, "error while loading shared libraries: ", ": ");
  if (verdict.missing_library.empty())
    verdict.missing_library = Between(output, "Error loading shared library ", ": ");
  for (const std::string& line : Split(output, '\n')) {
    if (verdict.missing_library.empty() && EndsWith(line, " => not found")) {
      verdict.missing_library = Trim(line.substr(0, line.find(" => ")));
    }
    if (Contains(line, ": version `") && Contains(line, "not found")) {
      verdict.problem = {"cannot start " + line,
                         "build it against the target's libraries, or link it with -static"};
    }
  }
  if (!verdict.missing_library.empty()) {
    verdict.problem = {
        "cannot start " + command.path + ": its library " + verdict.missing_library + " is missing",
        "install it, or name its directory with -env LD_LIBRARY_PATH=DIR"};
  }
  return verdict;
}

}  // namespace xprof
