#include "host/remote/deploy.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/remote/agent_file.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Each script runs with $d set to the directory and $f to the agent in it.
constexpr const char* kPrepare = R"(umask 077
mkdir -p "$d" || exit
[ -O "$d" ] && [ ! -L "$d" ] || { echo "it is a link or belongs to another user"; exit 1; }
case $(ls -ld "$d") in drwx--[-S]---*) ;; *) chmod 700 "$d" || exit ;; esac
[ -f "$f" ] || exit 0
)";

// With no tool to hash it, the host compares the file itself.
constexpr const char* kDigest = R"({ sha256sum <"$f" || md5sum <"$f" || cat "$f"; } 2>/dev/null)";

// All the input is read even when the disk is full, since the shell would take long to discard it.
constexpr const char* kStore = R"(umask 077
{ head -c "$n" 2>/dev/null || dd bs=1 count="$n" 2>/dev/null; } | { cat >"$t" || cat >/dev/null; }
[ -f "$t" ] && [ $(wc -c <"$t") = "$n" ] && chmod 700 "$t" && mv -f "$t" "$f" || { rm -f "$t" 2>/dev/null; exit 1; }
)";

// A full or read-only directory may still hold the agent, but would take no upload.
constexpr const char* kTry = R"("$f" --version || exit
dd if=/dev/zero of="$t" bs=65536 count=1 2>/dev/null || echo x >"$t" || { rm -f "$t" 2>/dev/null; exit 1; }
rm -f "$t")";

std::string HexDigest(const std::string& bytes, const EVP_MD* kind) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, kind, nullptr) != 1) return "unavailable";
  std::string hex;
  for (unsigned index = 0; index < size; ++index) hex += fmt::format("{:02x}", digest[index]);
  return hex;
}

class Installer {
 public:
  Installer(RemoteShell& shell, AgentFile agent)
      : shell_(shell), agent_(std::move(agent)), sha256_(HexDigest(agent_.bytes, EVP_sha256())) {}

  // Returns why the directory will not do, or nothing.
  std::string Install(Deployment& into) {
    into.agent_path = into.directory + "/agent-" + sha256_.substr(0, 24);
    const std::string names = fmt::format("d={} f={} n={}\nt=$d/new-{:x}\n", ShellQuote(into.directory),
                                          ShellQuote(into.agent_path), agent_.bytes.size(), NowNs());
    RemoteShell::Answer answer = shell_.Run(names + kPrepare + kDigest + "\ntrue");
    if (!answer.ok) return Reason(answer);
    into.was_cached = IsOurs(answer.text);
    if (!into.was_cached) {
      Progress progress;
      progress.ShowNow("Sending the agent to " + shell_.target());
      answer = shell_.Run(names + kStore + kDigest, agent_.bytes);
      if (!answer.ok) return Reason(answer);
      if (!IsOurs(answer.text)) return "the agent's copy there has the wrong checksum";
    }
    answer = shell_.Run(names + kTry);
    if (answer.ok) return {};
    if (Contains(answer.text, "xprof-agent version")) return "it is full or read-only";
    shell_.Run(names + R"(rm -f "$f"; rmdir "$d")");
    return Contains(answer.text, "denied") ? "programs cannot run there: it is mounted noexec"
                                           : "the agent does not run: " + Reason(answer);
  }

 private:
  bool IsOurs(const std::string& digest) const {
    return digest.starts_with(sha256_) || digest.starts_with(HexDigest(agent_.bytes, EVP_md5())) ||
           digest == agent_.bytes;
  }

  // Tools put the cause after the last colon of their first line.
  static std::string Reason(const RemoteShell::Answer& answer) {
    const std::string line = answer.text.substr(0, answer.text.find('\n'));
    return line.empty() ? "it is full" : LastWords(line.substr(line.rfind(':') + 1));
  }

  RemoteShell& shell_;
  const AgentFile agent_;
  const std::string sha256_;
};

std::vector<std::string> Candidates(const std::string& preferred, const std::string& uid,
                                    const std::string& cache, const std::string& temporary) {
  std::vector<std::string> directories;
  const auto add = [&](const std::string& directory) {
    if (std::ranges::count(directories, directory) == 0) directories.push_back(directory);
  };
  if (!preferred.empty()) add(preferred + "/xprof-" + uid);
  if (cache.starts_with('/')) add(cache + "/xprof/agents");
  for (const std::string& base : std::vector<std::string>{temporary, "/tmp", "/var/tmp", "/dev/shm"}) {
    if (base.starts_with('/')) add(base + "/xprof-" + uid);
  }
  return directories;
}

}  // namespace

Deployment DeployAgent(RemoteShell& shell, const std::string& preferred_dir) {
  const std::string facts =
      shell
          .Run(
              R"sh(echo "<1>$(uname -m)<2>$(id -u 2>/dev/null)<3>${XDG_CACHE_HOME:-${HOME:+$HOME/.cache}}<4>$TMPDIR<5>$PWD<6>")sh")
          .text;
  const auto fact = [&](int index) {
    return Between(facts, fmt::format("<{}>", index), fmt::format("<{}>", index + 1));
  };
  Deployment deployment{fact(1)};
  const std::string& architecture = deployment.architecture;
  if (architecture.empty() || architecture.size() > 20 ||
      architecture.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw Error(fmt::format("cannot tell the architecture of {}: {}", shell.target(), LastWords(facts)),
                "check that 'uname -m' works there");
  }
  Installer installer(shell, AgentFile::Load(architecture));
  const std::string preferred =
      preferred_dir.empty() || preferred_dir[0] == '/' ? preferred_dir : fact(5) + "/" + preferred_dir;
  for (const std::string& directory : Candidates(preferred, fact(2), fact(3), fact(4))) {
    deployment.directory = directory;
    const std::string reason = installer.Install(deployment);
    if (reason.empty()) return deployment;
    deployment.passed_over.push_back(fmt::format("{} ({})", directory, reason));
  }
  throw Error(fmt::format("no scratch directory on {} will take the agent: {}", shell.target(),
                          Join(deployment.passed_over, ", ")),
              "free 2 MB in one of them, or pass -target-tmp-dir with a directory where you may write and "
              "run programs");
}

}  // namespace xprof
