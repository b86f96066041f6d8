// The options that say which machine to work on, and how to reach it.
#include "host/base/choices.h"
#include "host/cli/options.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void SetTarget(Command& command, const std::string& value) {
  // Parsing refuses a bad name. The added comma makes an empty last name one of the list.
  for (const std::string& name : Split(value + ",", ',')) TargetName::Parse(name);
  command.target.name = value;
}

// Takes ssh:HOST, mic-native:HOST or mic-native[:N], where card N is the SSH host micN.
void SetTargetSystem(Command& command, const std::string& value) {
  enum class System : uint8_t { kSshHost, kCard };
  constexpr Named<System> kSystems[] = {{"ssh", System::kSshHost}, {"mic-native", System::kCard}};
  const size_t colon = value.find(':');
  const System system = Choose(kSystems, value.substr(0, colon), "target system").value;

  std::string name = colon == std::string::npos ? "" : value.substr(colon + 1);
  if (system == System::kCard) {
    if (name.empty()) name = "0";
    const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
    if (is_number) name = "mic" + name;
  }
  SetTarget(command, name);
  command.names_target_system = true;
}

constexpr Option kOptionsOfTargets[] = {
    {.name = "target",
     .value = "HOST",
     .completion = Completion::kHost,
     .actions = kActionsOnTarget,
     .help = "Run there: an ssh_config alias or [user@]host[:port]; several with commas",
     .apply = SetTarget},
    {.name = "target-system",
     .value = "ssh:HOST|mic-native:N",
     .actions = kActionsOnTarget,
     .help = "The same, in VTune's words",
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
