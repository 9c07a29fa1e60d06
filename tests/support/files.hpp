// Files for tests: a scratch folder, the shared data, and the program as users run it.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace nadir::testing {

/// A file of the cohorts and reference results, which are kept outside the repository.
inline std::filesystem::path shared_file(const std::string& name) {
  const char* folder = std::getenv("NADIR_SHARED");
  return std::filesystem::absolute(folder != nullptr ? folder : "../shared") / name;
}

#define NADIR_NEEDS_SHARED()                                           \
  if (!std::filesystem::exists(::nadir::testing::shared_file("data"))) \
  GTEST_SKIP() << "set NADIR_SHARED to the folder with data/ and reference/"

inline std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// A new folder that is removed at the end of the test.
class Scratch {
 public:
  Scratch() {
    std::string name = (std::filesystem::temp_directory_path() / "nadir-test-XXXXXX").string();
    EXPECT_NE(mkdtemp(name.data()), nullptr);
    path_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

  /// Runs the `nadir` that lies beside the test program, in this folder.
  Outcome nadir(const std::string& arguments) const {
    const auto program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "nadir";
    const std::string command = "cd '" + path_.string() + "' && '" + program.string() + "' " +
                                arguments + " >.stdout 2>.stderr";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read_file(path_ / ".stdout"), read_file(path_ / ".stderr")};
  }

 private:
  std::filesystem::path path_;
};

}  // namespace nadir::testing
