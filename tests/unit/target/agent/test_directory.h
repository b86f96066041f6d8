// A directory of files that lasts for one test.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace xprof {

class AgentTestDirectory {
 public:
  static constexpr auto kRunnable = std::filesystem::perms::owner_all;
  static constexpr auto kNotRunnable =
      std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

  AgentTestDirectory() : path_(testing::TempDir() + "xprof-agent-test-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  AgentTestDirectory(const AgentTestDirectory&) = delete;
  AgentTestDirectory& operator=(const AgentTestDirectory&) = delete;
  ~AgentTestDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string PathOf(const std::string& name) const { return path_ + "/" + name; }

  // Returns the file's path.
  std::string Add(const std::string& name, std::filesystem::perms permissions = kRunnable,
                  const std::string& text = "") const {
    const std::filesystem::path file = PathOf(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
    std::filesystem::permissions(file, permissions);
    return file;
  }

 private:
  std::string path_;
};

}  // namespace xprof
