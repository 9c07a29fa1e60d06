#include "host/io/netcdf.hpp"

#include <fmt/core.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <cerrno>
#include <mutex>
#include <numeric>
#include <system_error>
#include <utility>

#include "host/core/errors.hpp"

namespace nadir {
namespace {

/// Closes an identifier of any kind.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Holds the one lock on the library, and turns its failures into exceptions.
class Hdf5Call {
 public:
  /// A call that reads says what, for the message. Any other writes.
  explicit Hdf5Call(const std::filesystem::path& path, std::string reading = "")
      : path_(path), reading_(std::move(reading)) {
    // HDF5's exit handler crashes on a file that a full disk kept it from closing.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // a setting of each thread
    errno = 0;
  }

  template <class Status>
  Status operator()(Status status) const {
    if (status >= 0) return status;
    if (reading_.empty()) {
      throw std::system_error(errno != 0 ? errno : EIO, std::generic_category(),
                              "cannot write " + path_.string());
    }
    throw InputError(fmt::format("{}: cannot read {}; give a whole file that nadir wrote.",
                                 path_.string(), reading_));
  }

  Hdf5Handle own(hid_t id) const { return Hdf5Handle((*this)(id)); }

 private:
  static inline std::recursive_mutex library_mutex;
  std::lock_guard<std::recursive_mutex> lock_{library_mutex};
  const std::filesystem::path& path_;
  std::string reading_;
};

std::vector<hsize_t> hdf5_sizes(const ArrayShape& shape) { return {shape.begin(), shape.end()}; }

std::size_t element_count(const ArrayShape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

ArrayShape dataset_shape(const Hdf5Call& call, hid_t dataset) {
  const Hdf5Handle space = call.own(H5Dget_space(dataset));
  std::vector<hsize_t> sizes(call(H5Sget_simple_extent_ndims(space)));
  call(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return {sizes.begin(), sizes.end()};
}

hid_t hdf5_type(Stored stored) {
  if (stored == Stored::float32) return H5T_NATIVE_FLOAT;
  if (stored == Stored::float64) return H5T_NATIVE_DOUBLE;
  return stored == Stored::int32 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT8;
}

hid_t new_utf8_type(const Hdf5Call& call) {
  const hid_t type = call(H5Tcopy(H5T_C_S1));
  call(H5Tset_size(type, H5T_VARIABLE));
  call(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

/// Creation properties that keep netCDF's order of definition, and no time stamps.
hid_t new_group_properties(const Hdf5Call& call, hid_t property_class) {
  const hid_t properties = call(H5Pcreate(property_class));
  call(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  call(H5Pset_obj_track_times(properties, false));
  return properties;
}

/// File locks fail on many clusters' file systems, and nothing else writes these files.
hid_t new_unlocked_access(const Hdf5Call& call) {
  const hid_t properties = call(H5Pcreate(H5P_FILE_ACCESS));
  call(H5Pset_file_locking(properties, false, true));
  return properties;
}

void write_hdf5_attribute(const Hdf5Call& call, hid_t owner, const std::string& name, hid_t type,
                          const void* value) {
  const Hdf5Handle space = call.own(H5Screate(H5S_SCALAR));
  const Hdf5Handle attribute =
      call.own(H5Acreate2(owner, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  call(H5Awrite(attribute, type, value));
}

void read_hdf5_attribute(const Hdf5Call& call, hid_t file, const std::string& owner,
                         const std::string& name, hid_t type, void* value) {
  const Hdf5Handle attribute =
      call.own(H5Aopen_by_name(file, owner.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  call(H5Sget_simple_extent_npoints(call.own(H5Aget_space(attribute))) == 1 ? 0 : -1);
  call(H5Aread(attribute, type, value));
}

template <class Element>
std::vector<Element> read_hdf5_array(const Hdf5Call& call, hid_t file, const std::string& name,
                                     hid_t type) {
  const Hdf5Handle dataset = call.own(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  std::vector<Element> values(element_count(dataset_shape(call, dataset)));
  if (!values.empty()) call(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

std::string take_hdf5_text(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

/// "posterior/" of "posterior/alpha".
std::string group_prefix(const std::string& name) { return name.substr(0, name.rfind('/') + 1); }

}  // namespace

NetcdfWriter::NetcdfWriter(std::filesystem::path path, const std::string& format, int version)
    : path_(std::move(path)) {
  const Hdf5Call call(path_);
  file_ = call(H5Fcreate(path_.c_str(), H5F_ACC_TRUNC,
                         call.own(new_group_properties(call, H5P_FILE_CREATE)),
                         call.own(new_unlocked_access(call))));
  attribute("/", "format", format);
  attribute("/", "format_version", version);
}

NetcdfWriter::~NetcdfWriter() {
  const Hdf5Call call(path_);
  release();
}

bool NetcdfWriter::release() {
  bool closed = true;
  for (const auto& [name, id] : objects_) closed = H5Oclose(id) >= 0 && closed;
  objects_.clear();
  if (file_ >= 0) closed = H5Fclose(std::exchange(file_, -1)) >= 0 && closed;
  return closed;
}

void NetcdfWriter::close() {
  const Hdf5Call call(path_);
  call(release() ? 0 : -1);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the groups are nested
std::int64_t NetcdfWriter::object(const std::string& name) {
  const std::string key = name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
  if (key.empty()) return file_;
  if (const auto found = objects_.find(key); found != objects_.end()) return found->second;
  object(group_prefix(key));
  const Hdf5Call call(path_);
  const hid_t group =
      call(H5Gcreate2(file_, key.c_str(), H5P_DEFAULT,
                      call.own(new_group_properties(call, H5P_GROUP_CREATE)), H5P_DEFAULT));
  return objects_[key] = group;
}

void NetcdfWriter::attribute(const std::string& owner, const std::string& name,
                             const std::string& text) {
  const Hdf5Call call(path_);
  const char* pointer = text.c_str();
  write_hdf5_attribute(call, object(owner), name, call.own(new_utf8_type(call)),
                       static_cast<const void*>(&pointer));
}

void NetcdfWriter::attribute(const std::string& owner, const std::string& name, double number) {
  const Hdf5Call call(path_);
  write_hdf5_attribute(call, object(owner), name, H5T_NATIVE_DOUBLE, &number);
}

std::int64_t NetcdfWriter::create(const std::string& name, std::int64_t type,
                                  const ArrayShape& shape, const ArrayShape& chunk) {
  const Hdf5Call call(path_);
  object(group_prefix(name));
  const auto rank = static_cast<int>(shape.size());
  const std::vector<hsize_t> unlimited(shape.size(), H5S_UNLIMITED);
  const Hdf5Handle space = call.own(
      H5Screate_simple(rank, hdf5_sizes(shape).data(), chunk.empty() ? nullptr : unlimited.data()));
  const Hdf5Handle properties = call.own(H5Pcreate(H5P_DATASET_CREATE));
  call(H5Pset_obj_track_times(properties, false));
  if (!chunk.empty()) call(H5Pset_chunk(properties, rank, hdf5_sizes(chunk).data()));
  const hid_t dataset =
      call(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
  objects_[name] = dataset;
  if (type == hdf5_type(Stored::boolean)) attribute(name, "dtype", "bool");
  return dataset;
}

void NetcdfWriter::attach(const std::string& name, const DimensionNames& dimensions) {
  const Hdf5Call call(path_);
  for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
    const std::string scale = group_prefix(name) + dimensions[axis];
    call(H5DSattach_scale(objects_.at(name), objects_.at(scale), axis));
  }
}

void NetcdfWriter::write_array(const std::string& name, const DimensionNames& dimensions,
                               std::int64_t type, std::int64_t memory_type, const void* values,
                               std::size_t count) {
  const Hdf5Call call(path_);
  const bool is_dimension = dimensions.size() == 1 && group_prefix(name) + dimensions[0] == name;
  ArrayShape shape;
  for (const std::string& dimension : dimensions) {
    shape.push_back(
        is_dimension ? count : dataset_shape(call, objects_.at(group_prefix(name) + dimension))[0]);
  }
  if (element_count(shape) != count) throw std::logic_error(name + " does not fit its dimensions");
  const hid_t dataset = create(name, type, shape);
  if (count > 0) call(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  if (is_dimension) {
    call(H5DSset_scale(dataset, dimensions[0].c_str()));
  } else {
    attach(name, dimensions);
  }
}

void NetcdfWriter::dimension(const std::string& name, std::size_t size) {
  std::vector<double> coordinates(size);
  std::iota(coordinates.begin(), coordinates.end(), 0);
  write(name, {name.substr(group_prefix(name).size())}, coordinates, Stored::int32);
}

void NetcdfWriter::dimension(const std::string& name, const std::vector<std::string>& labels) {
  write(name, {name.substr(group_prefix(name).size())}, labels);
}

void NetcdfWriter::write(const std::string& name, const DimensionNames& dimensions,
                         std::span<const float> values) {
  const Hdf5Call call(path_);
  write_array(name, dimensions, H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT, values.data(), values.size());
}

void NetcdfWriter::write(const std::string& name, const DimensionNames& dimensions,
                         std::span<const double> values, Stored stored) {
  const Hdf5Call call(path_);
  write_array(name, dimensions, hdf5_type(stored), H5T_NATIVE_DOUBLE, values.data(), values.size());
}

void NetcdfWriter::write(const std::string& name, const DimensionNames& dimensions,
                         const std::vector<std::string>& texts) {
  const Hdf5Call call(path_);
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  const Hdf5Handle type = call.own(new_utf8_type(call));
  write_array(name, dimensions, type, type, static_cast<const void*>(pointers.data()),
              texts.size());
}

void NetcdfWriter::start_chunked(const std::string& name, const ArrayShape& chunk, Stored stored) {
  const Hdf5Call call(path_);
  create(name, hdf5_type(stored), chunk, chunk);
}

void NetcdfWriter::resize_chunked(const std::string& name, const ArrayShape& shape) {
  const Hdf5Call call(path_);
  call(H5Dset_extent(objects_.at(name), hdf5_sizes(shape).data()));
}

// Whole chunks go straight to the file, past HDF5's cache and its element-by-element selections.
void NetcdfWriter::write_chunk(const std::string& name, const ArrayShape& corner,
                               std::span<const std::byte> bytes) {
  const Hdf5Call call(path_);
  call(H5Dwrite_chunk(objects_.at(name), H5P_DEFAULT, 0, hdf5_sizes(corner).data(), bytes.size(),
                      bytes.data()));
}

void NetcdfWriter::read_chunk(const std::string& name, const ArrayShape& corner,
                              std::span<std::byte> bytes) const {
  const Hdf5Call call(path_);
  std::uint32_t filters = 0;
  call(H5Dread_chunk(objects_.at(name), H5P_DEFAULT, hdf5_sizes(corner).data(), &filters,
                     bytes.data()));
}

NetcdfReader::NetcdfReader(std::filesystem::path path, const std::string& format,
                           int newest_version)
    : path_(std::move(path)) {
  const Hdf5Call call(path_, "it as netCDF-4");
  const Hdf5Handle file =
      call.own(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, call.own(new_unlocked_access(call))));
  file_ = file;
  if (const std::string found = text_attribute("/", "format"); found != format) {
    throw InputError(
        fmt::format("{}: it holds '{}'; give a file of '{}'.", path_.string(), found, format));
  }
  if (const double found = number_attribute("/", "format_version"); found > newest_version) {
    throw InputError(fmt::format(
        "{}: its format version is {}, and this nadir reads up to {}; use a newer nadir.",
        path_.string(), found, newest_version));
  }
  call(H5Iinc_ref(file_));
}

NetcdfReader::~NetcdfReader() {
  const Hdf5Call call(path_);
  H5Fclose(file_);
}

bool NetcdfReader::contains(const std::string& name) const {
  const Hdf5Call call(path_, name);
  return H5LTpath_valid(file_, name.c_str(), true) > 0;
}

ArrayShape NetcdfReader::shape(const std::string& name) const {
  const Hdf5Call call(path_, name);
  return dataset_shape(call, call.own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)));
}

bool NetcdfReader::has_attribute(const std::string& owner, const std::string& name) const {
  const Hdf5Call call(path_, "the attribute " + name);
  return H5Aexists_by_name(file_, owner.c_str(), name.c_str(), H5P_DEFAULT) > 0;
}

std::string NetcdfReader::text_attribute(const std::string& owner, const std::string& name) const {
  const Hdf5Call call(path_, "the attribute " + name);
  char* text = nullptr;
  read_hdf5_attribute(call, file_, owner, name, call.own(new_utf8_type(call)),
                      static_cast<void*>(&text));
  return take_hdf5_text(text);
}

double NetcdfReader::number_attribute(const std::string& owner, const std::string& name) const {
  const Hdf5Call call(path_, "the attribute " + name);
  double number = 0;
  read_hdf5_attribute(call, file_, owner, name, H5T_NATIVE_DOUBLE, &number);
  return number;
}

std::vector<float> NetcdfReader::floats(const std::string& name) const {
  const Hdf5Call call(path_, name);
  return read_hdf5_array<float>(call, file_, name, H5T_NATIVE_FLOAT);
}

std::vector<double> NetcdfReader::doubles(const std::string& name) const {
  const Hdf5Call call(path_, name);
  return read_hdf5_array<double>(call, file_, name, H5T_NATIVE_DOUBLE);
}

std::vector<std::string> NetcdfReader::texts(const std::string& name) const {
  const Hdf5Call call(path_, name);
  std::vector<std::string> texts;
  for (char* text : read_hdf5_array<char*>(call, file_, name, call.own(new_utf8_type(call)))) {
    texts.push_back(take_hdf5_text(text));
  }
  return texts;
}

}  // namespace nadir
