// Keeps a run's files out of sight until all are written, and guards what the folder already holds.
#pragma once

#include <chrono>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace nadir {

/// Whether to take up the checkpoint that an unfinished run left in the folder.
enum class Resume { no, yes };
/// What becomes of a finished result in the folder.
enum class Existing { refuse, replace, amend };

class Staging {
 public:
  /// Throws InputError if the folder cannot take a result, or another run is writing to it.
  Staging(std::filesystem::path folder, Existing existing, Resume resume);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path files() const { return work_ / "files"; }
  std::filesystem::path checkpoint() const;
  double seconds() const;

  /// Throws InputError if a file of this name would replace one that is not an earlier result's.
  void require_free(const std::string& name) const;
  /// Throws InputError if `commit` would remove this file or result.
  void require_kept(const std::filesystem::path& input) const;

  /// The names under `files()`, sorted.
  std::vector<std::string> staged() const;
  /// Removes the earlier result and moves the files in. run.json goes first and comes last, so
  /// that it is there only beside all of its files.
  void commit();

 private:
  void claim(Resume resume);
  void release() noexcept;

  std::filesystem::path folder_;
  std::filesystem::path work_;
  Existing existing_;
  std::set<std::string> earlier_;               // the files of the result that is there
  std::vector<std::filesystem::path> created_;  // folders made for this run, innermost first
  int lock_ = -1;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace nadir
