#include "host/analysis/long_run/long_run.hpp"

#include <fmt/format.h>

#include "host/analysis/long_run/same_run.hpp"
#include "host/core/built_in.hpp"
#include "host/engine/backend.hpp"

namespace nadir {
namespace {

constexpr const char* journal_name = "units.bin";
constexpr const char* unit_files_folder = "files";
constexpr std::size_t most_shards_named = 20;

/// The original stays, so that a failure afterwards loses nothing.
void link_into(Result& result, const std::filesystem::path& from, const std::string& name) {
  const std::filesystem::path to = result.file(name);
  std::filesystem::create_directories(to.parent_path());
  std::error_code cannot_link;  // as across file systems
  std::filesystem::create_hard_link(from, to, cannot_link);
  if (cannot_link) std::filesystem::copy_file(from, to);
}

void check_resumable(const RunRecord& run, const RunRecord& checkpoint, const Settings& settings) {
  std::optional<std::string> difference = run_difference(run, checkpoint);
  const std::optional<Shard> shard = read_shard(checkpoint.restore_settings());
  if (!difference && shard != read_shard(settings)) {
    difference = shard ? "is shard " + shard->name() : "is not a shard";
  }
  if (difference) {
    throw InputError(
        fmt::format("{}: the unfinished run there {}; resume it as it was started, or start afresh "
                    "with --force in place of --resume.",
                    settings.text("run.out"), *difference));
  }
}

struct ShardFolder {
  std::filesystem::path folder;
  RunRecord run;
  Shard shard;
};

ShardFolder read_shard_folder(const std::string& folder) {
  RunRecord run = read_run_record(folder);
  const std::optional<Shard> shard = read_shard(run.restore_settings());
  if (!shard || !run.fields.contains("units")) {
    throw InputError(fmt::format(
        "{}: this result of `{}` is not a shard; give only folders that were made with --shard.",
        folder, run.command));
  }
  return {folder, std::move(run), *shard};
}

void check_same_run(const ShardFolder& first, const ShardFolder& other) {
  std::optional<std::string> difference = run_difference(first.run, other.run);
  if (!difference && other.shard.count != first.shard.count) {
    difference = fmt::format("is one of {} shards, not {}", other.shard.count, first.shard.count);
  }
  if (difference) {
    throw InputError(fmt::format(
        "{} is not from the same run as {}: it {}; leave out, or run again, the one that is wrong.",
        other.folder.string(), first.folder.string(), *difference));
  }
}

/// Every shard of one run, once each, by number.
std::map<std::size_t, ShardFolder> read_all_shards(const std::vector<std::string>& folders) {
  const ShardFolder first = read_shard_folder(folders.front());
  std::map<std::size_t, ShardFolder> shards;
  for (const std::string& folder : folders) {
    const ShardFolder shard = read_shard_folder(folder);
    check_same_run(first, shard);
    if (const auto [held, added] = shards.emplace(shard.shard.number, shard); !added) {
      throw InputError(fmt::format("{} and {} are both shard {}; give each shard once.",
                                   held->second.folder.string(), folder, shard.shard.name()));
    }
  }
  std::vector<std::string> missing;
  for (Shard shard{1, first.shard.count}; shard.number <= shard.count; ++shard.number) {
    if (shards.contains(shard.number) || missing.size() > most_shards_named) continue;
    missing.push_back(missing.size() < most_shards_named ? shard.name() : "...");
  }
  if (!missing.empty()) {
    throw InputError(
        fmt::format("{} missing: {}; run what is missing with --shard, and give every "
                    "shard's folder.",
                    missing.size() == 1 ? "a shard is" : "shards are", fmt::join(missing, ", ")));
  }
  return shards;
}

void check_no_unit_lost(const ShardFolder& shard, const FinishedUnits& units, std::size_t total) {
  for (std::size_t unit = shard.shard.number - 1; unit < total; unit += shard.shard.count) {
    if (units.contains(unit)) continue;
    throw InputError(fmt::format("{} is missing or damaged; copy shard {} again, or run it again.",
                                 (shard.folder / journal_name).string(), shard.shard.name()));
  }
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

}  // namespace

FinishedUnits::FinishedUnits(std::vector<std::filesystem::path> journals, std::size_t total)
    : journals_(std::move(journals)), total_(total) {
  for (std::size_t journal = 0; journal < journals_.size(); ++journal) {
    for (const auto& [unit, offset] : index_journal(journals_[journal]).offsets) {
      places_[unit] = {journal, offset};
    }
  }
}

void FinishedUnits::for_each(const std::function<void(std::size_t, const UnitRows&)>& visit) const {
  for (const auto& [unit, place] : places_) {
    visit(unit, read_journal_record(journals_[place.journal], place.offset));
  }
}

Resume resume_choice(const Settings& settings) {
  return settings.flag("run.resume") ? Resume::yes : Resume::no;
}

LongRun::LongRun(Result& result, const Settings& settings, Units units, Target target)
    : result_(result),
      settings_(settings),
      units_(std::move(units)),
      checkpoint_(result.checkpoint()) {
  const Shard shard = read_shard(settings).value_or(Shard{});
  if (shard.count > units_.count) {
    settings.refuse("run.shard", fmt::format("the run has only {}, so use no more shards than that",
                                             counted(units_.count, units_.noun)));
  }
  for (Source& input : result.run.inputs) {
    if (input.checksum.empty()) input = checksum_input(input.file);
  }
  result.record("version", version());
  result.record("units", units_.count);
  result.record("device", target == Target::cuda ? "cuda" : "cpu");
  result.record("instruction_set", target == Target::cuda ? Datum() : target_name(target));

  const JournalIndex done = index_journal(checkpoint_ / journal_name);
  if (!done.offsets.empty()) {
    check_resumable(result.run, read_run_record(checkpoint_), settings);
    journal_.emplace(checkpoint_ / journal_name, done.sound_bytes);
  }
  for (std::size_t unit = 0; unit < units_.count; ++unit) {
    if (shard.holds(unit) && !done.offsets.contains(unit)) pending_.push_back(unit);
  }
  resumed_units_ = done.offsets.size();
  progress_.emplace(settings, counted(resumed_units_ + pending_.size(), units_.noun),
                    share_done(0));
}

double LongRun::share_done(double share_of_pending) const {
  const auto resumed = static_cast<double>(resumed_units_);
  const auto pending = static_cast<double>(pending_.size());
  return (resumed + share_of_pending * pending) / (resumed + pending);
}

void LongRun::progress(double share) {
  if (progress_) progress_->update(share_done(share));
}

void LongRun::save(std::size_t unit, const UnitRows& rows) {
  const std::lock_guard lock(mutex_);
  // Begun only now, so that a run refused before its first result leaves no checkpoint.
  if (!journal_) {
    write_run_record(result_.run, checkpoint_);
    journal_.emplace(checkpoint_ / journal_name, 0);
  }
  journal_->append(unit, rows);
}

std::filesystem::path LongRun::unit_file(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::filesystem::path path = checkpoint_ / unit_files_folder / name;
  std::filesystem::create_directories(path.parent_path());
  return path;
}

void LongRun::keep_unit_files() {
  const std::filesystem::path folder = checkpoint_ / unit_files_folder;
  if (!std::filesystem::exists(folder)) return;
  ResultTable names{{"file"}};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().lexically_relative(folder).string();
    link_into(result_, entry.path(), name);
    names.rows.push_back({name});
  }
  if (read_shard(settings_)) result_.record_table("unit_files", std::move(names));
}

ExitStatus LongRun::finish(const Conclusion& conclude) {
  progress_.reset();
  journal_.reset();
  const FinishedUnits units({checkpoint_ / journal_name}, units_.count);
  if (units.size() != resumed_units_ + pending_.size()) {
    throw std::runtime_error(
        fmt::format("{} lacks some of its work; run again with --resume.", checkpoint_.string()));
  }
  keep_unit_files();
  result_.record("resumed_units", resumed_units_);
  if (const std::optional<Shard> shard = read_shard(settings_)) {
    link_into(result_, checkpoint_ / journal_name, journal_name);
    result_.report.findings.push_back(
        fmt::format("This is shard {}, with {} of {}; `nadir merge` joins the shards.",
                    shard->name(), units.size(), counted(units_.count, units_.noun)));
  }
  conclude(result_, settings_, units);
  return result_.finish();
}

ExitStatus merge_shards(Result& result, const std::vector<std::string>& folders,
                        const std::map<std::string, Conclusion>& conclusions) {
  const std::map<std::size_t, ShardFolder> shards = read_all_shards(folders);
  const RunRecord& first = shards.begin()->second.run;
  const auto total = static_cast<std::size_t>(first.number("units"));
  std::vector<std::filesystem::path> journals;
  ResultTable merged{{"shard", "folder", "seconds"}};
  for (const auto& [number, shard] : shards) {
    journals.push_back(shard.folder / journal_name);
    merged.rows.push_back({number, shard.folder.string(), shard.run.number("seconds")});
  }
  const FinishedUnits units(journals, total);
  for (const auto& [number, shard] : shards) {
    check_no_unit_lost(shard, units, total);
    link_unit_files(result, shard);
  }

  Settings settings = first.restore_settings();
  settings.set({"run.shard", std::string()});
  result.run.command = first.command;
  result.run.settings = settings.values();
  result.run.inputs = first.inputs;
  result.run.left_out = first.left_out;
  result.run.fields = first.fields;
  result.run.tables = first.tables;
  for (const char* key : {"converged", "seconds", "resumed_units"}) result.run.fields.erase(key);
  result.run.tables.erase("unit_files");
  result.record_table("shards", std::move(merged));
  conclusions.at(first.command.substr(0, first.command.find(' ')))(result, settings, units);
  return result.finish();
}

}  // namespace nadir
