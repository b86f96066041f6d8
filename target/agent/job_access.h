// All that job control asks of the system and of the host, so that its tests can script both.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "target/agent/process_tree.h"
#include "target/agent/signal_witness.h"
#include "target/link/link.h"

namespace xprof {

class JobAccess {
 public:
  virtual ~JobAccess() = default;

  virtual uint64_t NowNs() = 0;

  // The app's live processes.
  virtual std::vector<pid_t> Members() = 0;
  // kNoGroup if the process is gone.
  virtual pid_t GroupOf(pid_t pid) = 0;
  virtual std::string NameOf(pid_t pid) = 0;
  // Whether the process has a handler for the signal, or waits for it.
  virtual bool HandlesSignal(pid_t pid, int signal) = 0;
  // Whether a line editor is prompting on the agent's terminal.
  virtual bool TerminalIsAtPrompt() = 0;

  virtual void SignalProcess(pid_t pid, int signal) = 0;
  // To the app's processes in this process group.
  virtual void SignalGroup(pid_t group, int signal) = 0;
  virtual void SignalAll(int signal) = 0;

  // See SignalWitness.
  virtual void MoveWitness(pid_t group) = 0;
  virtual std::vector<Sighting> TakeSightings() = 0;

  virtual void TellUser(const std::string& text) = 0;
  // Tells the host that the app has had the signal that it asked for.
  virtual void AcknowledgeSignal() = 0;
};

class SystemJobAccess final : public JobAccess {
 public:
  SystemJobAccess(const ProcessTree& tree, Link& link) : tree_(tree), link_(link) {}

  uint64_t NowNs() override;
  std::vector<pid_t> Members() override { return tree_.Members(); }
  pid_t GroupOf(pid_t pid) override;
  std::string NameOf(pid_t pid) override;
  bool HandlesSignal(pid_t pid, int signal) override;
  bool TerminalIsAtPrompt() override;
  void SignalProcess(pid_t pid, int signal) override;
  void SignalGroup(pid_t group, int signal) override { tree_.SignalGroup(group, signal); }
  void SignalAll(int signal) override { tree_.Signal(signal); }
  void MoveWitness(pid_t group) override { tree_.witness().Follow(group); }
  std::vector<Sighting> TakeSightings() override { return tree_.witness().TakeSightings(); }
  void TellUser(const std::string& text) override;
  void AcknowledgeSignal() override;

 private:
  const ProcessTree& tree_;
  Link& link_;
};

}  // namespace xprof
