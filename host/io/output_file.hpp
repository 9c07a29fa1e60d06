// A file whose every write is checked.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

namespace nadir {

/// Failures throw std::system_error with the file's name. The modes are those of fopen.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, const char* mode = "wb")
      : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode), std::fclose) {
    require(file_ != nullptr);
  }

  void write(std::string_view bytes) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
  }
  /// Some file systems report a full disk only here.
  void close() { require(std::fclose(file_.release()) == 0); }

 private:
  void require(bool succeeded) const {
    const int cause = errno;
    if (succeeded) return;
    throw std::system_error(cause, std::generic_category(), "Cannot write " + path_.string());
  }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

inline void write_file(const std::filesystem::path& path, std::string_view bytes,
                       const char* mode = "wb") {
  OutputFile file(path, mode);
  file.write(bytes);
  file.close();
}

}  // namespace nadir
