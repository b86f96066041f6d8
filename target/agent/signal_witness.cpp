#include "target/agent/signal_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace xprof {
namespace {

constexpr const char* kWitnessName = "sig-witness";

void TakeWitnessName(char** argv) {
  prctl(PR_SET_NAME, kWitnessName);
  const size_t room = std::strlen(argv[0]);
  for (char** word = argv; *word != nullptr; ++word) std::memset(*word, 0, std::strlen(*word));
  std::memcpy(argv[0], kWitnessName, std::min(room, std::strlen(kWitnessName)));
}

[[noreturn]] void WatchSignals(int socket) {
  sigset_t all;
  sigfillset(&all);
  const int signals = signalfd(-1, &all, 0);
  pid_t group = kNoGroup;
  for (;;) {
    pollfd ready[] = {{signals, POLLIN, 0}, {socket, POLLIN, 0}};
    if (poll(ready, 2, -1) <= 0) continue;
    // Signals first: those that are pending were sent while we were in the old group.
    if (ready[0].revents != 0) {
      signalfd_siginfo info{};
      ReadSome(signals, &info, sizeof info);
      const Sighting sighting{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid), group,
                              NowNs()};
      send(socket, &sighting, sizeof sighting, MSG_NOSIGNAL);
      continue;
    }
    if (ReadSome(socket, &group, sizeof group) != sizeof group) _exit(0);
    // Joining our own group again would fail where it has no id, as in a new pid namespace.
    if (group != getpgrp() && setpgid(0, group) != 0) setpgid(0, 0);
  }
}

}  // namespace

SignalWitness::SignalWitness(char** argv) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  socket_.Reset(ends[0]);
  const UniqueFd its_end(ends[1]);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  socket_.Reset();
  TakeWitnessName(argv);
  WatchSignals(its_end.get());
}

void SignalWitness::Follow(pid_t group) const {
  send(socket_.get(), &group, sizeof group, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::vector<Sighting> SignalWitness::TakeSightings() const {
  std::vector<Sighting> sightings;
  Sighting sighting;
  while (recv(socket_.get(), &sighting, sizeof sighting, MSG_DONTWAIT) == sizeof sighting)
    sightings.push_back(sighting);
  return sightings;
}

void SignalWitness::KillAndReap() const {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

}  // namespace xprof
