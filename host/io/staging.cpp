#include "host/io/staging.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "host/core/errors.hpp"
#include "host/io/run_record.hpp"

namespace nadir {
namespace {

namespace fs = std::filesystem;

bool holds_files(const fs::path& folder) {
  std::error_code error;
  return !fs::is_empty(folder, error) && !error;
}

/// run.json may have been edited, so a name that leads out of the folder is not believed.
std::set<std::string> files_of_result(const fs::path& folder) {
  std::set<std::string> names{"run.json"};
  const fs::path root = fs::canonical(folder);
  for (const std::string& name : read_run_record(folder).files) {
    const fs::path inside = fs::weakly_canonical(root / name).lexically_relative(root);
    if (inside == name && *inside.begin() != ".." && !fs::is_directory(root / name)) {
      names.insert(name);
    }
  }
  return names;
}

/// Puts off Ctrl-C and the like until the end of a scope.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (std::size_t i = 0; i < deferred.size(); ++i) {
      handlers_[i] = std::signal(deferred[i], [](int signal) { received = signal; });
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (std::size_t i = 0; i < deferred.size(); ++i) std::signal(deferred[i], handlers_[i]);
    if (const int signal = received; signal != 0) {
      received = 0;
      std::raise(signal);
    }
  }

 private:
  static constexpr std::array deferred{SIGINT, SIGTERM, SIGHUP};
  static inline volatile std::sig_atomic_t received = 0;
  std::array<void (*)(int), deferred.size()> handlers_{};
};

}  // namespace

Staging::Staging(fs::path folder, Existing existing, Resume resume)
    : folder_(std::move(folder)), work_(folder_ / "nadir-unfinished"), existing_(existing) {
  try {
    claim(resume);
  } catch (const fs::filesystem_error& error) {
    release();
    throw InputError(fmt::format("{}: {}; give --out a folder that you can write to.",
                                 folder_.string(), error.code().message()));
  } catch (...) {
    release();
    throw;
  }
}

Staging::~Staging() { release(); }

void Staging::claim(Resume resume) {
  if (holds_result(folder_)) {
    if (existing_ == Existing::refuse) {
      throw InputError(
          folder_.string() +
          " already holds a result; give another --out, or add --force to replace it.");
    }
    earlier_ = files_of_result(folder_);
  }
  for (fs::path path = fs::absolute(folder_); !fs::exists(fs::symlink_status(path));
       path = path.parent_path()) {
    created_.push_back(path);
  }
  fs::create_directories(work_);
  // The lock goes with the process, so what a killed run left is told from a live one.
  const int lock = open(work_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock < 0) throw fs::filesystem_error("open", {errno, std::generic_category()});
  if (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock);
    throw InputError("Another run is writing to " + folder_.string() + "; give another --out.");
  }
  lock_ = lock;
  if (resume == Resume::no && holds_files(work_ / "checkpoint")) {
    if (existing_ != Existing::replace) {
      throw InputError(folder_.string() +
                       " holds an unfinished run; add --resume to that command to go on with it, "
                       "or --force to start again.");
    }
    fs::remove_all(work_ / "checkpoint");
  }
  fs::remove_all(files());
  fs::create_directory(files());
}

void Staging::release() noexcept {
  std::error_code ignored;
  if (lock_ >= 0) {
    fs::remove_all(files(), ignored);
    rmdir((work_ / "checkpoint").c_str());
    rmdir(work_.c_str());
    close(lock_);
  }
  for (const fs::path& path : created_) rmdir(path.c_str());
}

fs::path Staging::checkpoint() const {
  fs::create_directory(work_ / "checkpoint");
  return work_ / "checkpoint";
}

double Staging::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

void Staging::require_free(const std::string& name) const {
  if (!earlier_.contains(name) && fs::exists(fs::symlink_status(folder_ / name))) {
    throw InputError((folder_ / name).string() +
                     " is not part of a nadir result and would be overwritten; move it, or give "
                     "another --out.");
  }
}

void Staging::require_kept(const fs::path& input) const {
  std::error_code absent;
  const fs::path file = fs::canonical(fs::is_directory(input) ? input / "run.json" : input, absent);
  if (!absent && earlier_.contains(file.lexically_relative(fs::canonical(folder_)).string())) {
    throw InputError(input.string() +
                     " is an input of this run, and --force would remove it; give another --out.");
  }
}

std::vector<std::string> Staging::staged() const {
  std::vector<std::string> names;
  const std::size_t prefix = files().string().size() + 1;
  for (const auto& entry : fs::recursive_directory_iterator(files())) {
    if (!entry.is_directory()) names.push_back(entry.path().string().substr(prefix));
  }
  std::ranges::sort(names);
  return names;
}

void Staging::commit() {
  std::vector<std::string> names = staged();
  for (const std::string& name : names) require_free(name);
  std::ranges::stable_partition(names, [](auto& name) { return name != "run.json"; });

  const DeferredSignals deferred;
  if (existing_ == Existing::replace && !earlier_.empty()) {
    fs::remove(folder_ / "run.json");
    for (const std::string& name : earlier_) fs::remove(folder_ / name);
    rmdir((folder_ / "figures").c_str());
  }
  for (const std::string& name : names) {
    fs::create_directories((folder_ / name).parent_path());
    fs::rename(files() / name, folder_ / name);
  }
  fs::remove_all(work_);
}

}  // namespace nadir
