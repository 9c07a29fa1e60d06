// A file whose every write is checked.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace nadir {

/// Failures throw std::system_error with the file's name.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);

  void write(std::string_view bytes);
  /// Some file systems report a full disk only here.
  void close();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace nadir
