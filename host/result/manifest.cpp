#include "host/result/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "host/base/escape.h"
#include "host/result/chunk_file.h"
#include "target/base/byte_source.h"
#include "target/format/chunk.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxManifestBytes = 16 << 20;  // A merged result may have thousands of origins.

nlohmann::json ManifestToJson(const Manifest& manifest) {
  nlohmann::json json;
  json["format"] = kFormatVersion;
  json["xprof"] = XPROF_VERSION;
  json["analysis"] = ValidUtf8(manifest.analysis);
  json["target"] = ValidUtf8(manifest.target);
  if (!manifest.job.empty()) {
    json["job"] = ValidUtf8(manifest.job);
    json["ranks"] = manifest.rank_count;
  }
  for (const Origin& origin : manifest.origins) {
    json["origins"].push_back({{"name", ValidUtf8(origin.name)},
                               {"analysis", ValidUtf8(origin.analysis)},
                               {"target", ValidUtf8(origin.target)},
                               {"members", origin.member_count}});
  }
  return json;
}

// An empty object for any text that is not a JSON object.
nlohmann::json ParseObject(const std::string& text) {
  nlohmann::json json = nlohmann::json::parse(text, /*cb=*/nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return nlohmann::json::object();
  return json;
}

std::string TextOrEmpty(const nlohmann::json& value) {
  return value.is_string() ? value.get<std::string>() : "";
}

uint32_t CountOrZero(const nlohmann::json& value) {
  return value.is_number_unsigned() ? value.get<uint32_t>() : 0;
}

std::vector<Origin> OriginsIn(nlohmann::json& list) {
  std::vector<Origin> origins;
  if (!list.is_array()) return origins;
  for (nlohmann::json& item : list) {
    if (!item.is_object()) continue;
    origins.push_back({.name = TextOrEmpty(item["name"]),
                       .analysis = TextOrEmpty(item["analysis"]),
                       .target = TextOrEmpty(item["target"]),
                       .member_count = CountOrZero(item["members"])});
  }
  return origins;
}

// `error` is the errno value from opening the manifest.
std::string WhyNoResult(const fs::path& directory, int error) {
  if (!PathExists(directory)) return "it does not exist";
  if (error == EACCES) return ErrnoText(error);
  return "it is not an xprof result";
}

}  // namespace

std::string EncodeManifest(const Manifest& manifest) { return ManifestToJson(manifest).dump() + "\n"; }

Manifest ReadManifest(const fs::path& directory) {
  const auto file = FileSource::Open(directory / kManifestName);
  if (!file) {
    const std::string cause = WhyNoResult(directory, errno);
    throw Error(fmt::format("cannot open the result {}: {}", directory.string(), cause),
                "give -r a directory that xprof made, such as r000hs");
  }

  // It is not const, so that a missing key reads as null.
  nlohmann::json json = ParseObject(file->Read(0, std::min(file->size(), kMaxManifestBytes)));
  if (json["format"].is_number() && json["format"] > kFormatVersion) {
    throw NewerFormat("the result " + directory.string(), json["format"].dump());
  }
  return {.analysis = TextOrEmpty(json["analysis"]),
          .target = TextOrEmpty(json["target"]),
          .job = TextOrEmpty(json["job"]),
          .rank_count = CountOrZero(json["ranks"]),
          .origins = OriginsIn(json["origins"])};
}

bool IsResultOfSameJob(const fs::path& directory, const Manifest& manifest) {
  nlohmann::json ours = ManifestToJson(manifest);
  nlohmann::json theirs = ParseObject(ReadSmallFile(directory / kManifestName, kMaxManifestBytes));
  // The parts of one launch differ in how many ranks they expect.
  ours.erase("ranks");
  theirs.erase("ranks");
  return ours == theirs;
}

}  // namespace xprof
