// Writes and reads netCDF-4, the HDF5 layout that ArviZ, xarray and R's ncdf4 open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace nadir {

/// How a variable's elements are stored. Booleans are bytes marked as xarray marks them.
enum class Stored { float32, float64, int32, boolean };

using DimensionNames = std::vector<std::string>;
using ArrayShape = std::vector<std::size_t>;

/// A new file. Names are paths such as "posterior/alpha", and groups are made as they are needed.
/// A variable's dimensions belong to its own group, and must be defined first. Arrays are
/// row-major. Any thread may call; every failure is an exception that names the file.
class NetcdfWriter {
 public:
  /// The file gets the attributes `format` (such as "nadir draws") and `format_version`.
  NetcdfWriter(std::filesystem::path path, const std::string& format, int version);
  NetcdfWriter(const NetcdfWriter&) = delete;
  NetcdfWriter& operator=(const NetcdfWriter&) = delete;
  ~NetcdfWriter();

  /// Of a group or a variable; "/" is the file.
  void attribute(const std::string& owner, const std::string& name, const std::string& text);
  void attribute(const std::string& owner, const std::string& name, double number);

  /// With the coordinates 0, 1, ..., or with labels.
  void dimension(const std::string& name, std::size_t size);
  void dimension(const std::string& name, const std::vector<std::string>& labels);

  void write(const std::string& name, const DimensionNames& dimensions, std::span<const float>);
  void write(const std::string& name, const DimensionNames& dimensions, std::span<const double>,
             Stored stored = Stored::float64);
  void write(const std::string& name, const DimensionNames& dimensions,
             const std::vector<std::string>& texts);

  // A variable too large to hold at once is written a whole chunk at a time, and can be read back
  // the same way. `attach` gives it its dimensions, once their sizes are known.
  void start_chunked(const std::string& name, const ArrayShape& chunk, Stored stored);
  void resize_chunked(const std::string& name, const ArrayShape& shape);
  void write_chunk(const std::string& name, const ArrayShape& corner, std::span<const std::byte>);
  void read_chunk(const std::string& name, const ArrayShape& corner, std::span<std::byte>) const;
  void attach(const std::string& name, const DimensionNames& dimensions);

  /// The file is complete only once this has returned.
  void close();

 private:
  std::int64_t create(const std::string& name, std::int64_t type, const ArrayShape& shape,
                      const ArrayShape& chunk = {});
  void write_array(const std::string& name, const DimensionNames& dimensions, std::int64_t type,
                   std::int64_t memory_type, const void* values, std::size_t count);
  std::int64_t object(const std::string& name);
  bool release();

  std::filesystem::path path_;
  std::int64_t file_ = -1;
  std::map<std::string, std::int64_t> objects_;  ///< open groups and variables
};

/// A file that is missing, damaged, of another format or of a newer version gives InputError, as
/// does asking for something that it lacks.
class NetcdfReader {
 public:
  NetcdfReader(std::filesystem::path path, const std::string& format, int newest_version);
  NetcdfReader(const NetcdfReader&) = delete;
  NetcdfReader& operator=(const NetcdfReader&) = delete;
  ~NetcdfReader();

  bool contains(const std::string& name) const;
  ArrayShape shape(const std::string& name) const;

  bool has_attribute(const std::string& owner, const std::string& name) const;
  std::string text_attribute(const std::string& owner, const std::string& name) const;
  double number_attribute(const std::string& owner, const std::string& name) const;

  std::vector<float> floats(const std::string& name) const;
  std::vector<double> doubles(const std::string& name) const;
  /// Also the labels of a dimension.
  std::vector<std::string> texts(const std::string& name) const;

 private:
  std::filesystem::path path_;
  std::int64_t file_ = -1;
};

}  // namespace nadir
