#include "target/agent/signal_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace xprof {
namespace {

constexpr const char* kWitnessName = "sig-witness";

// The witness confirms each new group by a sighting with this number, which no signal has.
constexpr int kGroupJoined = 0;

// pkill looks at the kernel's name for a process, and with -f at the memory of its command line.
void TakeWitnessName(char** argv) {
  prctl(PR_SET_NAME, kWitnessName);
  const size_t room = std::strlen(argv[0]);
  for (char** word = argv; *word != nullptr; ++word) std::memset(*word, 0, std::strlen(*word));
  std::memcpy(argv[0], kWitnessName, std::min(room, std::strlen(kWitnessName)));
}

void ReportSignal(int signal_fd, pid_t followed_group, int socket) {
  signalfd_siginfo info{};
  ReadSome(signal_fd, &info, sizeof info);

  Sighting sighting;
  sighting.signal = static_cast<int>(info.ssi_signo);
  sighting.sender = static_cast<pid_t>(info.ssi_pid);
  sighting.followed_group = followed_group;
  sighting.time_ns = NowNs();
  send(socket, &sighting, sizeof sighting, MSG_NOSIGNAL);
}

void ConfirmGroup(pid_t group, int socket) {
  Sighting confirmation;
  confirmation.signal = kGroupJoined;
  confirmation.followed_group = group;
  send(socket, &confirmation, sizeof confirmation, MSG_NOSIGNAL);
}

// It gives up in the end, since someone may have stopped the witness.
void AwaitConfirmation(pid_t group, int socket) {
  constexpr int kPollMs = 100;
  const uint64_t deadline_ns = NowNs() + kSecond;
  while (NowNs() < deadline_ns) {
    pollfd awaited = {socket, POLLIN, /*revents=*/0};
    if (poll(&awaited, /*nfds=*/1, kPollMs) <= 0) continue;

    Sighting sighting;
    if (ReadSome(socket, &sighting, sizeof sighting) != sizeof sighting) return;
    if (sighting.signal == kGroupJoined && sighting.followed_group == group) return;
  }
}

void JoinGroup(pid_t group) {
  // Joining our own group again would fail where it has no id, as in a new pid namespace.
  if (group == getpgrp()) return;
  // A group in another session cannot be joined. Then we at least leave the one that the app has left.
  if (setpgid(/*pid=*/0, group) != 0) setpgid(/*pid=*/0, /*pgid=*/0);
}

// The witness's whole life. It ends when the other end of the socket closes.
[[noreturn]] void WatchSignals(int socket) {
  enum Awaited : size_t { kSignals, kNewGroup, kAwaitedCount };
  sigset_t all;
  sigfillset(&all);
  const int signal_fd = signalfd(/*fd=*/-1, &all, /*flags=*/0);
  pid_t group = kNoGroup;

  for (;;) {
    std::array<pollfd, kAwaitedCount> awaited{};
    awaited[kSignals] = {signal_fd, POLLIN, /*revents=*/0};
    awaited[kNewGroup] = {socket, POLLIN, /*revents=*/0};
    if (poll(awaited.data(), awaited.size(), /*timeout=*/-1) <= 0) continue;

    // Signals come first, since those that are pending were sent while we were in the old group.
    if (awaited[kSignals].revents != 0) {
      ReportSignal(signal_fd, group, socket);
      continue;
    }
    if (ReadSome(socket, &group, sizeof group) != sizeof group) _exit(EXIT_SUCCESS);
    JoinGroup(group);
    ConfirmGroup(group, socket);
  }
}

}  // namespace

SignalWitness::SignalWitness(char** argv) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, /*protocol=*/0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_.Reset(ends[0]);
  const UniqueFd witness_end(ends[1]);

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  socket_.Reset();
  TakeWitnessName(argv);
  WatchSignals(witness_end.get());
}

void SignalWitness::Follow(pid_t group) const {
  send(socket_.get(), &group, sizeof group, MSG_NOSIGNAL | MSG_DONTWAIT);
  AwaitConfirmation(group, socket_.get());
}

std::vector<Sighting> SignalWitness::TakeSightings() const {
  std::vector<Sighting> sightings;
  Sighting sighting;
  while (recv(socket_.get(), &sighting, sizeof sighting, MSG_DONTWAIT) == sizeof sighting) {
    if (sighting.signal != kGroupJoined) sightings.push_back(sighting);
  }
  return sightings;
}

void SignalWitness::KillAndReap() const {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, /*options=*/0);
}

}  // namespace xprof
