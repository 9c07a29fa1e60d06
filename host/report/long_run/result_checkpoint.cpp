#include "host/report/long_run/result_checkpoint.hpp"

#include <fmt/core.h>

#include "host/core/built_in.hpp"
#include "host/io/draw_file.hpp"

namespace nadir {
namespace {

constexpr const char* unit_files_folder = "files";

/// The original stays, so that a failure afterwards loses nothing.
void link_into(Result& result, const std::filesystem::path& from, const std::string& name) {
  const std::filesystem::path to = result.file(name);
  std::filesystem::create_directories(to.parent_path());
  std::error_code cannot_link;  // as across file systems
  std::filesystem::create_hard_link(from, to, cannot_link);
  if (cannot_link) std::filesystem::copy_file(from, to);
}

void link_unit_files(Result& result, const ShardFolder& shard) {
  const auto listed = shard.run.tables.find("unit_files");
  if (listed == shard.run.tables.end()) return;
  for (const std::vector<Datum>& row : listed->second.rows) {
    const std::filesystem::path name =
        std::filesystem::path(readable(row.at(0))).lexically_normal();
    const bool inside = name.is_relative() && !name.empty() && *name.begin() != "..";
    if (!inside || !std::filesystem::is_regular_file(shard.folder / name)) {
      throw InputError(fmt::format("{} lacks {}; copy shard {} again, or run it again.",
                                   shard.folder.string(), name.string(), shard.shard.name()));
    }
    link_into(result, shard.folder / name, name.string());
  }
}

FinishedUnits with_long_tables_in(Result& result, FinishedUnits units) {
  units.table_sink = [&result](const std::string& name, const std::vector<std::string>& columns) {
    return result.stream(name + ".csv", columns);
  };
  return units;
}

}  // namespace

Resume resume_choice(const Settings& settings) {
  return settings.flag("run.resume") ? Resume::yes : Resume::no;
}

ResultCheckpoint::ResultCheckpoint(Result& result, Settings settings)
    : result_(result),
      settings_(std::move(settings)),
      shard_(read_shard(settings_)),
      folder_(result.checkpoint()),
      earlier_(index_journal(folder_ / journal_name)) {
  if (earlier_.offsets.empty()) return;
  for (const Settings::Change& change : read_run_record(folder_).implied_settings()) {
    if (!settings_.given(change.key)) settings_.set(change);
  }
  result.run.settings = settings_.values();
}

Context ResultCheckpoint::attach(Context context) {
  context.checkpoint = this;
  context.draw_sink = [folder = folder_ / unit_files_folder](const std::string& name) {
    const std::filesystem::path path = folder / (name + ".nc");
    std::filesystem::create_directories(path.parent_path());
    return std::make_shared<DrawFile>(path);
  };
  return context;
}

Assignment ResultCheckpoint::begin(const Workload& work) {
  work_ = work;
  const Shard shard = shard_.value_or(Shard{});
  if (shard.count > work.count) {
    settings_.refuse("run.shard",
                     fmt::format("the run has only {}, so use no more shards than that",
                                 counted(work.count, work.noun)));
  }
  result_.add_sources(work.sources);
  result_.take_checksums();
  result_.add({.facts = target_facts(work.target)});
  result_.add({.facts = {{"version", version()}, {"units", work.count}}});
  if (!earlier_.offsets.empty()) {
    check_resumable(result_.run, read_run_record(folder_), settings_);
    cut_journal(folder_ / journal_name, earlier_.sound_bytes);
  }
  Assignment units{.resumed = earlier_.offsets.size()};
  for (std::size_t unit = 0; unit < work.count; ++unit) {
    if (shard.holds(unit) && !earlier_.offsets.contains(unit)) units.pending.push_back(unit);
  }
  own_units_ = units.resumed + units.pending.size();
  return units;
}

void ResultCheckpoint::save(std::size_t unit, const UnitRows& rows) {
  // Begun only now, so that a run refused before its first result leaves no checkpoint.
  if (earlier_.offsets.empty() && !saved_any_) {
    write_run_record(result_.run, folder_);
    cut_journal(folder_ / journal_name, 0);
  }
  saved_any_ = true;
  append_to_journal(folder_ / journal_name, unit, rows);
}

FinishedUnits ResultCheckpoint::finished() {
  FinishedUnits units = read_journals({folder_ / journal_name}, work_.count);
  if (units.numbers.size() != own_units_) {
    throw std::runtime_error(
        fmt::format("{} lacks some of its work; run again with --resume.", folder_.string()));
  }
  return with_long_tables_in(result_, std::move(units));
}

ExitStatus ResultCheckpoint::finish_result() {
  if (const std::filesystem::path files = folder_ / unit_files_folder; exists(files)) {
    ResultTable names{{"file"}};
    for (const auto& entry : std::filesystem::recursive_directory_iterator(files)) {
      if (!entry.is_regular_file()) continue;
      const std::string name = entry.path().lexically_relative(files).string();
      link_into(result_, entry.path(), name);
      names.rows.push_back({name});
    }
    if (shard_) result_.record_table("unit_files", std::move(names));
  }
  result_.run.fields["resumed_units"] = earlier_.offsets.size();
  if (shard_) {
    link_into(result_, folder_ / journal_name, journal_name);
    result_.report.findings.insert(
        result_.report.findings.begin(),
        fmt::format("This is shard {}, with {} of {}; `nadir merge` joins the shards.",
                    shard_->name(), own_units_, counted(work_.count, work_.noun)));
  }
  return result_.finish();
}

MergedShards merge_shards(Result& result, const std::vector<std::string>& folders) {
  const std::map<std::size_t, ShardFolder> shards = read_all_shards(folders);
  const RunRecord& first = shards.at(1).run;
  MergedShards merged{first.restore_settings(),
                      with_long_tables_in(result, read_shard_units(shards))};
  merged.settings.set({"run.shard", std::string()});
  ResultTable listed{{"shard", "folder", "seconds"}};
  for (const auto& [number, shard] : shards) {
    listed.rows.push_back({number, shard.folder.string(), shard.run.number("seconds")});
    link_unit_files(result, shard);
  }
  result.run = first;
  result.run.settings = merged.settings.values();
  for (const char* key : {"converged", "seconds", "resumed_units"}) result.run.fields.erase(key);
  result.run.tables.erase("unit_files");
  result.record_table("shards", std::move(listed));
  return merged;
}

}  // namespace nadir
