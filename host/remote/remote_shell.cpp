#include "host/remote/remote_shell.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "target/base/text.h"

namespace xprof {
namespace {

constexpr unsigned kPatienceS = 25;

bool BecomesReady(int fd, short event, unsigned patience_s) {
  pollfd awaited{fd, event, 0};
  int count = 0;
  while ((count = poll(&awaited, 1, static_cast<int>(patience_s * 1000))) < 0 && errno == EINTR) continue;
  return count > 0;
}

// As dash, busybox and bash put it.
bool SaysCannotFork(const std::string& text) {
  return Contains(text, "Cannot fork") || Contains(text, "can't fork") || Contains(text, ": fork: ");
}

Error ShellCannotFork(const std::string& target) {
  return {"the shell on " + target + " cannot start a process",
          "xprof needs some 20 threads and processes beside the user's others: raise 'ulimit -u' there"};
}

}  // namespace

bool ReadThrough(int fd, const std::string& marker, unsigned patience_s, std::string& text) {
  constexpr size_t kMaxBytes = 32 << 20;
  while (text.size() < kMaxBytes && BecomesReady(fd, POLLIN, patience_s)) {
    char block[16 << 10];
    const ssize_t peeked = recv(fd, block, sizeof block, MSG_PEEK);
    if (peeked <= 0) return false;
    const size_t old_size = text.size();
    text.append(block, static_cast<size_t>(peeked));
    const size_t found = text.find(marker, old_size - std::min(old_size, marker.size()));
    if (found != std::string::npos) text.resize(found + marker.size());
    recv(fd, block, text.size() - old_size, MSG_WAITALL);
    if (found != std::string::npos) return true;
  }
  return false;
}

RemoteShell::RemoteShell(const Transport& transport, std::string target, unsigned login_patience_s)
    : transport_(transport), target_(std::move(target)), token_(fmt::format("xprof-{:x}", NowNs())) {
  // The quotes keep an echoing terminal from passing for a shell.
  Send(fmt::format("echo {}' 'hello\n", token_));
  Await(token_ + " hello\n", login_patience_s);
}

// A shell reads ahead, so the input waits until the whole line has been parsed. It would also run whatever
// input the script has left, as when the script could not start a process. So builtins discard that.
RemoteShell::Answer RemoteShell::Run(const std::string& script, const std::string& input) {
  const std::string discard_rest =
      fmt::format(R"(while read -r line && [ "$line" != {} ]; do :; done;)", token_);
  Send(fmt::format("{{ echo {0} go; (\n{1}\n) 2>&1 {2}; echo \"{0} status $? {0} end\"; {3} }}\n", token_,
                   script, input.empty() ? "</dev/null" : "", input.empty() ? "" : discard_rest));
  Await(token_ + " go\n", kPatienceS);
  Send(input);
  const size_t slow_link_s = input.size() / (8 << 10);  // Much of the input may still be in buffers.
  const std::string text = Await(" " + token_ + " end\n", kPatienceS + static_cast<unsigned>(slow_link_s));
  // The first newline may be taken for the end of a character.
  if (!input.empty()) Send("\n\n" + token_ + "\n");
  if (!text.ends_with(" status 0") && SaysCannotFork(text)) throw ShellCannotFork(target_);
  return {text.ends_with(" status 0"), text.substr(0, text.rfind(token_ + " status "))};
}

void RemoteShell::Exec(const std::string& command) { Send("exec " + command + "\n"); }

void RemoteShell::Send(const std::string& bytes) const {
  for (size_t sent = 0; sent < bytes.size();) {
    if (!BecomesReady(transport_.fd(), POLLOUT, kPatienceS)) throw Gone("");
    const ssize_t count =
        send(transport_.fd(), bytes.data() + sent, bytes.size() - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return;  // The next read says why.
    sent += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
}

std::string RemoteShell::Await(const std::string& marker, unsigned patience_s) const {
  std::string text;
  if (!ReadThrough(transport_.fd(), marker, patience_s, text)) throw Gone(text);
  text.resize(text.size() - marker.size());
  return text;
}

Error RemoteShell::Gone(const std::string& output) const {
  const std::string words = LastWords(output + "\n" + transport_.Complaints());
  if (SaysCannotFork(words)) return ShellCannotFork(target_);
  return {
      fmt::format("no shell answers on {}{}", target_, words.empty() ? "" : ": " + words),
      "check that ssh can run /bin/sh there without a terminal, and that no login script reads its input"};
}

}  // namespace xprof
