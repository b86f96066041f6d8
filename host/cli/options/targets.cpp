// The options that say which machine to work on, and how to reach it.
#include <algorithm>

#include "host/base/choices.h"
#include "host/cli/options.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The added comma makes an empty last name one of the list.
std::vector<std::string> NamesInTargetList(const std::string& list) { return Split(list + ",", ','); }

void SetTarget(Command& command, const std::string& value) {
  for (const std::string& name : NamesInTargetList(value)) TargetName::Parse(name);  // It refuses a bad name.
  command.target.name = value;
}

void AddOffloadTargets(Command& command, const std::string& value) {
  std::vector<std::string> names = Split(command.offload_targets.name, ',');
  for (const std::string& name : NamesInTargetList(value)) {
    TargetName::Parse(name);  // It refuses a bad name.
    if (std::ranges::count(names, name) > 0) {
      throw UsageError("the offload target " + name + " is named twice, so its work would count twice",
                       "name it once");
    }
    names.push_back(name);
  }
  command.offload_targets.name = Join(names, ",");
}

// Card N is the SSH host micN, and the first card is the default. Any other name is an SSH host already.
std::string HostsOfCards(const std::string& cards) {
  std::vector<std::string> hosts = NamesInTargetList(cards.empty() ? "0" : cards);
  for (std::string& host : hosts) {
    const bool is_number = !host.empty() && host.find_first_not_of("0123456789") == std::string::npos;
    if (is_number) host.insert(0, "mic");
  }
  return Join(hosts, ",");
}

// Takes ssh:HOST, mic-native[:CARD] or mic-host-launch[:CARD].
void SetTargetSystem(Command& command, const std::string& value) {
  enum class System : uint8_t { kSshHost, kCard, kHostAndCard };
  constexpr Named<System> kSystems[] = {
      {"ssh", System::kSshHost}, {"mic-native", System::kCard}, {"mic-host-launch", System::kHostAndCard}};
  const size_t colon = value.find(':');
  const System system = Choose(kSystems, value.substr(0, colon), "target system").value;
  const std::string name = colon == std::string::npos ? "" : value.substr(colon + 1);

  if (system == System::kHostAndCard) {
    AddOffloadTargets(command, HostsOfCards(name));
    return;
  }
  SetTarget(command, system == System::kCard ? HostsOfCards(name) : name);
  command.names_target_system = true;
}

constexpr Option kOptionsOfTargets[] = {
    {.name = "target",
     .value = "HOST",
     .completion = Completion::kHost,
     .actions = kActionsOnTarget,
     .help = "Run there: an ssh_config alias or [user@]host[:port]; several with commas",
     .apply = SetTarget},
    {.name = "offload-target",
     .release = 1,
     .value = "HOST",
     .completion = Completion::kHost,
     .actions = {Action::kCollect, Action::kSelfTest},
     .help = "Run here, and also profile all that you run there meanwhile; several with commas",
     .apply = AddOffloadTargets},
    {.name = "target-system",
     .value = "ssh:HOST|mic-native:N|mic-host-launch:N",
     .actions = kActionsOnTarget,
     .help = "VTune's words for -target HOST, -target micN and -offload-target micN",
     .apply = SetTargetSystem},
    {.name = "ssh-config",
     .value = "FILE",
     .actions = kActionsOnTarget,
     .help = "Read this instead of ~/.ssh/config; also XPROF_SSH_CONFIG",
     .apply = [](Command& command, const std::string& value) { command.target.ssh_config = value; }},
    {.name = "ssh-command",
     .value = "COMMAND",
     .actions = kActionsOnTarget,
     .help = "Log in with this command, such as 'ssh -K'",
     .apply = [](Command& command, const std::string& value) { command.target.ssh_command = value; }},
    {.name = "target-tmp-dir",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnTarget,
     .help = "Keep the agent and uploads there on the target",
     .apply = [](Command& command, const std::string& value) { command.target.tmp_dir = value; }},
};

}  // namespace

std::span<const Option> OptionsOfTargets() { return kOptionsOfTargets; }

}  // namespace xprof
