#include "host/io/forecaster_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "host/core/errors.hpp"
#include "host/io/output_file.hpp"

namespace nadir {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NetworkShape, statics, hidden)
}  // namespace nadir

namespace nadir::monitoring {

using Json = nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(Scale, {{Scale::log10, "log10"}, {Scale::linear, "linear"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Edges, {{Edges::nearest, "nearest"}, {Edges::mean, "mean"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Model, {{Model::xgboost, name_of(Model::xgboost)},
                                     {Model::rnn, name_of(Model::rnn)},
                                     {Model::last_value, name_of(Model::last_value)}})
NLOHMANN_JSON_SERIALIZE_ENUM(InputSet, {{InputSet::full, name_of(InputSet::full)},
                                        {InputSet::skip_previous, name_of(InputSet::skip_previous)},
                                        {InputSet::skip_latest, name_of(InputSet::skip_latest)}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReportFormat, name, baseline, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standardiser, scale, formats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Regression, coefficients, sd)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PastImputer, neighbours, edges, centre, regressions, pooled)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureOptions, visit_inputs, covariates, adherence_window)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinearStart, centres, factors, regressions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Network, shape, weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResidualQuantiles::Band, level, variance, quantiles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResidualQuantiles, bands)

void to_json(Json& json, const Member& member) {
  json = {{"start", member.start}};
  if (member.network) json["network"] = *member.network;
  if (member.trees) {
    json["trees"] = {{"columns", member.trees->columns()}, {"xgboost", member.trees->save()}};
  }
}

void from_json(const Json& json, Member& member) {
  json.at("start").get_to(member.start);
  if (json.contains("network")) member.network = json["network"].get<Network>();
  if (json.contains("trees")) {
    member.trees = Trees::load(json["trees"].at("columns"), json["trees"].at("xgboost"));
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Forecaster, inputs, input_options, models, members, errors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedForecaster, marker, unit, step, days_per_time, patients,
                                   uses_adherence, seed, level, threshold, threshold_format,
                                   standardiser, imputers, forecaster)

namespace {

constexpr int forecaster_format = 1;

std::uint64_t content_checksum(const Json& content) {
  const std::string text = content.dump();
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

}  // namespace

void save_forecaster(const SavedForecaster& saved, const std::filesystem::path& file) {
  Json content = saved;
  content["encoding"] = saved.encoding.to_json();
  const Json json{{"format_version", forecaster_format},
                  {"crc32", content_checksum(content)},
                  {"content", content}};
  write_file(file, json.dump());
}

SavedForecaster load_forecaster(const std::filesystem::path& file) {
  const auto damaged = [&] {
    return InputError(file.string() + " is damaged or was edited; run `nadir forecast` again.");
  };
  try {
    const Json json = Json::parse(std::ifstream(file));
    if (const int version = json.at("format_version"); version > forecaster_format) {
      throw InputError(fmt::format("{} has format version {}, and this nadir reads {}; upgrade it.",
                                   file.string(), version, forecaster_format));
    }
    const Json& content = json.at("content");
    if (json.at("crc32") != content_checksum(content)) throw damaged();
    auto saved = content.get<SavedForecaster>();
    saved.encoding = Encoding::from_json(content.at("encoding").get<std::string>());
    return saved;
  } catch (const Json::exception&) {
    throw damaged();
  }
}

}  // namespace nadir::monitoring
