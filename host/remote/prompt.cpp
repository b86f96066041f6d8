#include "host/remote/prompt.h"

#include <fcntl.h>
#include <termios.h>

#include "host/base/error.h"
#include "host/base/escape.h"
#include "target/protocol/posix.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

UniqueFd OpenTerminal() { return UniqueFd(open("/dev/tty", O_RDWR | O_CLOEXEC)); }

}  // namespace

bool HasTerminal() { return static_cast<bool>(OpenTerminal()); }

std::optional<std::string> Prompt(const std::string& question, bool echo) {
  const UniqueFd terminal = OpenTerminal();
  termios before{};
  if (!terminal || tcgetattr(terminal.get(), &before) != 0) return std::nullopt;
  // Ctrl-C ends the line instead of the process, so that the echo is always restored.
  termios during = before;
  during.c_lflag = (before.c_lflag | ICANON) & ~static_cast<tcflag_t>(ISIG | (echo ? 0 : ECHO));
  during.c_cc[VEOL] = before.c_cc[VINTR];
  tcsetattr(terminal.get(), TCSANOW, &during);
  std::vector<std::string> lines = Split(question, '\n');
  for (std::string& line : lines) line = Printable(line);
  WriteAll(terminal.get(), Join(lines, "\n"));
  char line[4096];
  const ssize_t size = ReadSome(terminal.get(), line, sizeof line);
  tcsetattr(terminal.get(), TCSANOW, &before);
  if (!echo) WriteAll(terminal.get(), "\n");
  if (size <= 0 || line[size - 1] != '\n') throw Error("the login was cancelled", "");
  return std::string(line, static_cast<size_t>(size) - 1);
}

}  // namespace xprof
