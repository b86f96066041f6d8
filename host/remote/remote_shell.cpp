#include "host/remote/remote_shell.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "target/base/text.h"

namespace xprof {
namespace {

constexpr unsigned kAnswerTimeoutS = 25;
// What the slowest link is taken to carry.
constexpr size_t kSlowestBytesPerSecond = 8 << 10;

bool BecomesReady(int fd, short event, unsigned timeout_s) {
  pollfd awaited{.fd = fd, .events = event};
  while (true) {
    const int ready_count = poll(&awaited, 1, static_cast<int>(timeout_s * 1000));
    if (ready_count >= 0 || errno != EINTR) return ready_count > 0;
  }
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

// What follows the marker belongs to the next reader, so each block is peeked at before it is taken.
MarkedText ReadThrough(int fd, const std::string& marker, unsigned timeout_s) {
  constexpr size_t kMaxBytes = 32 << 20;
  std::string text;
  while (text.size() < kMaxBytes && BecomesReady(fd, POLLIN, timeout_s)) {
    char block[16 << 10];
    const ssize_t peeked = recv(fd, block, sizeof block, MSG_PEEK);
    if (peeked <= 0) break;
    const size_t old_size = text.size();
    text.append(block, static_cast<size_t>(peeked));

    const size_t found = text.find(marker, old_size - std::min(old_size, marker.size()));
    const size_t new_size = found != std::string::npos ? found + marker.size() : text.size();
    recv(fd, block, new_size - old_size, MSG_WAITALL);
    if (found != std::string::npos) return {.text = text.substr(0, found), .has_marker = true};
  }
  return {.text = text, .has_marker = false};
}

RemoteShell::RemoteShell(const Transport& transport, std::string target, unsigned login_timeout_s)
    : transport_(transport), target_(std::move(target)), token_(fmt::format("xprof-{:x}", NowNs())) {
  // The quotes keep an echoing terminal from passing for a shell.
  Send(fmt::format("echo {}' 'hello\n", token_));
  Await(token_ + " hello\n", login_timeout_s);
}

RemoteShell::Answer RemoteShell::Run(const std::string& script, const std::string& input) {
  const bool has_input = !input.empty();
  // The shell would run as commands whatever input the script has left, as when the script could not start a
  // process. So a loop of builtins discards the input up to a line with the token.
  const std::string discard_rest =
      fmt::format(R"(while read -r line && [ "$line" != {} ]; do :; done;)", token_);
  Send(fmt::format(
      "{{ echo {token} go; (\n{script}\n) 2>&1 {stdin}; echo \"{token} status $? {token} end\"; {then} }}\n",
      fmt::arg("token", token_), fmt::arg("script", script), fmt::arg("stdin", has_input ? "" : "</dev/null"),
      fmt::arg("then", has_input ? discard_rest : "")));

  // A shell reads ahead, so the input is sent only once the shell has parsed the whole command.
  Await(token_ + " go\n", kAnswerTimeoutS);
  Send(input);

  // Much of the input may still be in buffers.
  const auto transfer_s = static_cast<unsigned>(input.size() / kSlowestBytesPerSecond);
  const std::string output = Await(" " + token_ + " end\n", kAnswerTimeoutS + transfer_s);
  // The shell may take the first newline for the end of a multibyte character.
  if (has_input) Send("\n\n" + token_ + "\n");

  const std::string status_label = token_ + " status ";
  const size_t text_end = output.rfind(status_label);
  if (text_end == std::string::npos) throw NoAnswer(output);
  Answer answer{.status = std::atoi(&output[text_end + status_label.size()]),
                .text = output.substr(0, text_end)};
  if (!answer.ok() && SaysCannotFork(answer.text)) throw ShellCannotFork(target_);
  return answer;
}

void RemoteShell::Exec(const std::string& command) { Send("exec " + command + "\n"); }

void RemoteShell::Send(const std::string& bytes) const {
  size_t sent = 0;
  while (sent < bytes.size()) {
    if (!BecomesReady(transport_.fd(), POLLOUT, kAnswerTimeoutS)) throw NoAnswer("");
    const ssize_t count =
        send(transport_.fd(), bytes.data() + sent, bytes.size() - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return;  // The next read says why.
    if (count > 0) sent += static_cast<size_t>(count);
  }
}

std::string RemoteShell::Await(const std::string& marker, unsigned timeout_s) const {
  MarkedText read = ReadThrough(transport_.fd(), marker, timeout_s);
  if (!read.has_marker) throw NoAnswer(read.text);
  return std::move(read.text);
}

Error RemoteShell::NoAnswer(const std::string& output) const {
  const std::string words = LastWords(output + "\n" + transport_.ErrorOutput());
  if (SaysCannotFork(words)) return ShellCannotFork(target_);
  return {
      fmt::format("no shell answers on {}{}", target_, words.empty() ? "" : ": " + words),
      "check that ssh can run /bin/sh there without a terminal, and that no login script reads its input"};
}

}  // namespace xprof
