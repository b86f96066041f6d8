#include "host/remote/deploy.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/remote/agent_death.h"
#include "host/remote/agent_file.h"
#include "target/base/bytes.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Prints one line, whose fields are the members of TargetFacts.
constexpr const char* kFactsScript =
    R"sh(echo "<1>$(uname -m)<2>$(id -u 2>/dev/null)<3>${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}<4>$TMPDIR<5>$PWD<6>")sh";

// The scripts below need no more than a small BusyBox has. Each runs with $dir set to the directory, $agent
// to the agent's path in it, $size to the agent's size, and $draft to an unused path in it.

// Makes the directory private, and ends early if it holds no agent.
constexpr const char* kPrepareScript = R"(umask 077
mkdir -p "$dir" || exit
[ -O "$dir" ] && [ ! -L "$dir" ] || { echo "it is a link or belongs to another user"; exit 1; }
case $(ls -ld "$dir") in drwx--[-S]---*) ;; *) chmod 700 "$dir" || exit ;; esac
[ -f "$agent" ] || exit 0
)";

// With no tool to hash it, the host compares the file itself.
constexpr const char* kDigestScript =
    R"({ sha256sum <"$agent" || md5sum <"$agent" || cat "$agent"; } 2>/dev/null)";

// All the input is read even when the disk is full, since the shell would take long to discard it.
constexpr const char* kStoreScript = R"(umask 077
{ head -c "$size" 2>/dev/null || dd bs=1 count="$size" 2>/dev/null; } | { cat >"$draft" || cat >/dev/null; }
[ -f "$draft" ] && [ $(wc -c <"$draft") = "$size" ] && chmod 700 "$draft" && mv -f "$draft" "$agent" ||
  { rm -f "$draft" 2>/dev/null; exit 1; }
)";

// Runs the agent, and writes a file: a full or read-only directory may still hold the agent, but would take
// no upload.
constexpr const char* kTryScript = R"("$agent" --version || exit
dd if=/dev/zero of="$draft" bs=65536 count=1 2>/dev/null || echo x >"$draft" ||
  { rm -f "$draft" 2>/dev/null; exit 1; }
rm -f "$draft")";

constexpr const char* kRemoveScript = R"(rm -f "$agent"; rmdir "$dir")";

struct TargetFacts {
  std::string architecture;
  std::string uid;
  std::string cache_directory;
  std::string temporary_directory;
  std::string working_directory;
};

// It becomes part of a path on the host.
bool IsPlausibleArchitecture(const std::string& name) {
  constexpr size_t kMaxLength = 20;
  const bool is_one_word =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  return !name.empty() && name.size() <= kMaxLength && is_one_word;
}

TargetFacts AskForFacts(RemoteShell& shell) {
  const std::string line = shell.Run(kFactsScript).text;
  TargetFacts facts{.architecture = Between(line, "<1>", "<2>"),
                    .uid = Between(line, "<2>", "<3>"),
                    .cache_directory = Between(line, "<3>", "<4>"),
                    .temporary_directory = Between(line, "<4>", "<5>"),
                    .working_directory = Between(line, "<5>", "<6>")};
  if (IsPlausibleArchitecture(facts.architecture)) return facts;
  throw Error(fmt::format("cannot tell the architecture of {}: {}", shell.target(), LastWords(line)),
              "check that 'uname -m' works there");
}

// The best comes first.
std::vector<std::string> CandidateDirectories(const TargetFacts& facts, const std::string& preferred) {
  std::vector<std::string> directories;
  const auto add = [&](const std::string& directory) {
    if (std::ranges::count(directories, directory) == 0) directories.push_back(directory);
  };
  const std::string own_name = "/xprof-" + facts.uid;

  if (preferred.starts_with('/')) {
    add(preferred + own_name);
  } else if (!preferred.empty()) {
    add(facts.working_directory + "/" + preferred + own_name);
  }
  if (facts.cache_directory.starts_with('/')) add(facts.cache_directory + "/xprof/agents");
  if (facts.temporary_directory.starts_with('/')) add(facts.temporary_directory + own_name);
  for (const char* shared : {"/tmp", "/var/tmp", "/dev/shm"}) add(shared + own_name);
  return directories;
}

// In hex, as sha256sum and md5sum print it. Nothing if OpenSSL refuses, as it does MD5 in FIPS mode.
std::optional<std::string> Digest(const std::string& bytes, const EVP_MD* algorithm) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, algorithm, /*impl=*/nullptr) != 1) {
    return std::nullopt;
  }
  return ToHex(std::string(digest, digest + size));
}

// Tools put the cause after the last colon of their first line.
std::string CauseOfFailure(const RemoteShell::Answer& answer) {
  const std::string line = answer.text.substr(0, answer.text.find('\n'));
  return line.empty() ? "it is full" : LastWords(line.substr(line.rfind(':') + 1));
}

class Installer {
 public:
  Installer(RemoteShell& shell, AgentFile agent)
      : shell_(shell),
        agent_(std::move(agent)),
        sha256_(Digest(agent_.bytes, EVP_sha256()).value_or("unavailable")) {}

  // Tries the deployment's directory, and fills in the rest. Returns why the directory will not do, if so.
  std::optional<std::string> Install(Deployment& deployment) {
    constexpr size_t kDigitsInName = 24;
    deployment.agent_path = deployment.directory + "/agent-" + sha256_.substr(0, kDigitsInName);
    const std::string variables =
        fmt::format("dir={} agent={} size={}\ndraft=$dir/new-{:x}\n", ShellQuote(deployment.directory),
                    ShellQuote(deployment.agent_path), agent_.bytes.size(), NowNs());

    // An agent that cannot be read there is only sent again, so the digest may fail.
    const RemoteShell::Answer prepared = shell_.Run(variables + kPrepareScript + kDigestScript + "\ntrue");
    if (!prepared.ok()) return CauseOfFailure(prepared);
    deployment.was_cached = IsOurAgent(prepared.text);

    if (!deployment.was_cached) {
      Progress progress;
      progress.ShowNow("Sending the agent to " + shell_.target());
      const RemoteShell::Answer stored = shell_.Run(variables + kStoreScript + kDigestScript, agent_.bytes);
      if (!stored.ok()) return CauseOfFailure(stored);
      if (!IsOurAgent(stored.text)) return "the agent's copy there has the wrong checksum";
    }

    const RemoteShell::Answer tried = shell_.Run(variables + kTryScript);
    if (tried.ok()) return std::nullopt;
    if (Contains(tried.text, "xprof-agent version")) return "it is full or read-only";
    shell_.Run(variables + kRemoveScript);
    if (IsStatusOfSignal(tried.status)) throw ExplainAgentDeath(shell_.target(), tried.status, tried.text);
    if (Contains(tried.text, "denied")) return "programs cannot run there: it is mounted noexec";
    return "the agent does not run: " + CauseOfFailure(tried);
  }

 private:
  // By the output of kDigestScript.
  bool IsOurAgent(const std::string& output) const {
    if (output.starts_with(sha256_)) return true;
    const std::optional<std::string> md5 = Digest(agent_.bytes, EVP_md5());
    return (md5 && output.starts_with(*md5)) || output == agent_.bytes;
  }

  RemoteShell& shell_;
  const AgentFile agent_;
  const std::string sha256_;
};

}  // namespace

Deployment DeployAgent(RemoteShell& shell, const std::string& preferred_dir) {
  const TargetFacts facts = AskForFacts(shell);
  Installer installer(shell, AgentFile::Load(facts.architecture));
  Deployment deployment{.architecture = facts.architecture};
  for (const std::string& directory : CandidateDirectories(facts, preferred_dir)) {
    deployment.directory = directory;
    const std::optional<std::string> drawback = installer.Install(deployment);
    if (!drawback) return deployment;
    deployment.passed_over.push_back(fmt::format("{} ({})", directory, *drawback));
  }
  throw Error(fmt::format("no scratch directory on {} will take the agent: {}", shell.target(),
                          Join(deployment.passed_over, ", ")),
              "free 2 MB in one of them, or pass -target-tmp-dir with a directory where you may write and "
              "run programs");
}

}  // namespace xprof
